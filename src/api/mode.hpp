#pragma once

#include "base/enum_names.hpp"

namespace rein {

/// From the strictest to the loosest.
enum class Mode { ask, auto_, yolo };
Names names(Mode);

}  // namespace rein
