#pragma once

#include <array>
#include <string>

#include "base/text.hpp"

namespace rein::config {

/// Maps a rein tool to its names in Claude Code. The first of `names` is the current one.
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
    {"web_search", "WebSearch"},
    {"agent", "Agent Task"},
    {"todo", "TodoWrite"},
    {"skill", "Skill"},
    {"plan", "ExitPlanMode"},
    {"ask_user", "AskUserQuestion"},
});

/// Returns rein's name for a lower-case Claude Code tool name, or `name` itself if it is not one.
inline std::string tool_of_claude_name(const std::string& name) {
  for (const ClaudeNames& one : claude_names)
    if (is_among(name, lower(one.names))) return std::string(one.tool);
  return name;
}

/// The names by which a hook's matcher can select a tool. The hook receives the first one.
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
