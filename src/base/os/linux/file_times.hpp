#pragma once

#include <string>

#include "base/time.hpp"

namespace rein::os {

/// Now, by the coarse clock that stamps files, so that no later file seems older.
WallTime file_clock_now();

/// When a file was made; renaming it changes nothing. Where that is not kept, its last change.
WallTime birth_of(const std::string& path);

}  // namespace rein::os
