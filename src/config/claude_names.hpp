#pragma once

#include <array>
#include <string>

#include "base/text.hpp"

namespace rein::config {

/// rein's tools, with the names that Claude Code has for them. The first is the current one.
struct ClaudeNames {
  std::string_view tool;
  std::string_view names;
};

constexpr auto claude_names = std::to_array<ClaudeNames>({
    {"bash", "Bash"},
    {"read", "Read"},
    {"write", "Write"},
    {"edit", "Edit MultiEdit NotebookEdit"},
    {"grep", "Grep"},
    {"glob", "Glob LS"},
    {"fetch", "WebFetch"},
    {"agent", "Agent Task"},
    {"todo", "TodoWrite"},
    {"skill", "Skill"},
    {"plan", "ExitPlanMode"},
    {"ask_user", "AskUserQuestion"},
});

/// `name` is in lower case, and comes back as it is unless it is one of those.
inline std::string tool_of_claude_name(const std::string& name) {
  for (const ClaudeNames& one : claude_names)
    if (is_among(name, lower(one.names))) return std::string(one.tool);
  return name;
}

/// The names under which a hook's matcher finds a tool; the first is the one that the hook is told.
inline std::vector<std::string> matcher_names(std::string_view tool) {
  for (const ClaudeNames& one : claude_names) {
    if (one.tool != tool) continue;
    std::vector<std::string> names{std::string(split(one.names, ' ')[0])};
    if (tool == "agent") names.emplace_back("Task");
    if (!is_among(tool, "bash read write edit grep glob")) names.emplace_back(tool);
    return names;
  }
  return {std::string(tool)};
}

}  // namespace rein::config
