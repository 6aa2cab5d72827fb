#pragma once

#include <string>
#include <vector>

#include "config/declarations.hpp"

namespace rein::config {

/// The parts of one of a project's Claude Code settings files that need trust, apart from hooks.
struct ClaudeGrants {
  std::string path;
  std::vector<Rule> allow;
  std::vector<std::string> variables;  ///< NAME=VALUE, from `env`.
  std::vector<std::string> gaps;       ///< The rules and variables that rein cannot apply.
  /// Identifies `allow` and `variables`. Claude Code often rewrites these files, so trust covers
  /// only that much of them, and is apart from the trust in the project's other settings.
  std::string digest;
  bool trusted = false;

  [[nodiscard]] bool needs_trust() const { return !allow.empty() || !variables.empty(); }
};

/// Reads the settings from the repository's root down to `cwd`, so that later ones win.
std::vector<ClaudeGrants> read_claude_grants(const std::string& cwd);

/// Whether a NAME=VALUE entry may decide which code a program loads. Programs on the host get no
/// such variable, because it could name files that the agent writes.
bool selects_code(std::string_view variable);

}  // namespace rein::config
