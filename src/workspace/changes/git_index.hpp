#pragma once

#include <string>
#include <string_view>

namespace rein::workspace {

/// Hashes the paths, modes and object ids in a git index, ignoring the file times that `git status`
/// refreshes. Returns "" unless the index is version 2 or 3 with SHA-1.
std::string staged_fingerprint(std::string_view index);

}  // namespace rein::workspace
