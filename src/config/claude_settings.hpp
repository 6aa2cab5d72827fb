#pragma once

#include <string>
#include <vector>

#include "config/declarations.hpp"

namespace rein::config {

struct ClaudeSettings {
  std::vector<ClaudeHook> hooks;
  std::optional<bool> disabled;
  std::vector<std::string> warnings;  ///< One for each hook that cannot run as written.
};

/// Adds the hooks from one Claude Code settings file to `into`.
Result<> read_claude_settings(const std::string& path, ClaudeSettings& into);

/// Adds the `deny` and `ask` rules from a Claude Code settings file. Their paths start from `root`.
Result<> read_claude_rules(const std::string& path, const std::string& root, Rules& rules,
                           std::vector<std::string>& warnings);

}  // namespace rein::config
