#pragma once

#include <string>
#include <vector>

#include "config/declarations.hpp"

namespace rein::config {

struct ClaudeSettings {
  std::vector<ClaudeHook> hooks;
  std::optional<bool> disabled;
  std::vector<std::string> warnings;  ///< Hooks that cannot run as they are written.
};

/// Adds the hooks of one of Claude Code's settings files.
Result<> read_claude_settings(const std::string& path, ClaudeSettings& into);

/// Adds its `deny` and `ask` rules, whose paths start from `root`.
Result<> read_claude_rules(const std::string& path, const std::string& root, Rules& rules,
                           std::vector<std::string>& warnings);

}  // namespace rein::config
