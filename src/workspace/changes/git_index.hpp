#pragma once

#include <string>
#include <string_view>

namespace rein::workspace {

/// A hash of the paths, modes and objects in the bytes of git's index, without the file times that
/// `git status` refreshes. Empty for anything but version 2 or 3 with SHA-1.
std::string staged_fingerprint(std::string_view index);

}  // namespace rein::workspace
