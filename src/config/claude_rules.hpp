#pragma once

#include "base/json.hpp"
#include "config/declarations.hpp"

namespace rein::config {

/// Where a rule is unclear, one that restricts is read broadly, and one that allows narrowly.
enum class RuleSide { restricts, allows };

/// Translates one of Claude Code's rules or tool names. The result is empty for a tool that has no
/// equivalent in rein. Relative patterns start from `root`. No I/O.
Result<std::vector<Rule>> translate_claude_rule(std::string_view text, const std::string& root,
                                                RuleSide side);

/// Translates the `deny` and `ask` lists of Claude Code's `permissions` and adds them to `rules`.
/// `path` is the settings file, and relative patterns start from `root`. No I/O.
void add_claude_rules(json::View permissions, const std::string& path, const std::string& root,
                      Rules& rules, std::vector<std::string>& warnings);

}  // namespace rein::config
