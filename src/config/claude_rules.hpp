#pragma once

#include "base/json.hpp"
#include "config/declarations.hpp"

namespace rein::config {

/// Translates the `deny` and `ask` lists of Claude Code's `permissions` and adds them to `rules`.
/// `path` is the settings file, and relative patterns start from `root`. No I/O.
void add_claude_rules(json::View permissions, const std::string& path, const std::string& root,
                      Rules& rules, std::vector<std::string>& warnings);

}  // namespace rein::config
