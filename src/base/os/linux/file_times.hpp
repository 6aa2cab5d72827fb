#pragma once

#include <string>

#include "base/time.hpp"

namespace rein::os {

/// The current time on the coarse clock that timestamps files, so that no later file seems older.
WallTime file_clock_now();

/// Like `file_clock_now`, but since Linux 6.13 also later than the time of every earlier change.
WallTime file_clock_mark();

/// Returns a file's creation time, or its last change if the file system does not record that.
WallTime birth_of(const std::string& path);

}  // namespace rein::os
