#pragma once

#include "base/json.hpp"
#include "config/declarations.hpp"

namespace rein::config {

/// Adds the `deny` and `ask` lists of Claude Code's `permissions`, in rein's terms. `path` is their
/// file, and `root` the folder from which their paths start. No I/O.
void add_claude_rules(json::View permissions, const std::string& path, const std::string& root,
                      Rules& rules, std::vector<std::string>& warnings);

}  // namespace rein::config
