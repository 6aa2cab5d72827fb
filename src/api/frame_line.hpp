#pragma once

#include <string>

#include "base/json.hpp"

namespace rein {

/// A frame as a line with its end, below the limit for frames. To get there it cuts the longest
/// values, and says so with `truncated`.
std::string frame_line(json::Value frame);

}  // namespace rein
