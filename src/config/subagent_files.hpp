#pragma once

#include "config/agent_file.hpp"
#include "config/folders.hpp"

namespace rein::config {

/// An agent file from which a subagent can be started.
struct NamedAgent {
  std::string name;
  std::string path;
  Result<AgentFile> file;

  // Only Claude Code's format has the rest.
  std::optional<std::vector<Rule>> tools;  ///< If set, it has only these.
  std::vector<Rule> withheld_tools;
  std::vector<std::string> skills;  ///< The names of the skills that it starts with.
  bool planning = false;
};

/// Finds each `NAME.yaml` in the user's `agents` folder and the project's `.rein/agents`. If both
/// define a name, the user's file wins.
std::vector<NamedAgent> find_named_agents(const Folders& folders, const std::string& cwd,
                                          const ProviderNames& provider_names);

/// A subagent's settings. They need no trust, because they can only restrict the parent's.
struct NarrowedSettings {
  Settings settings;
  Rules rules;        ///< The rules added to the parent's.
  std::string model;  ///< A profile, or a model on the parent's server.
  std::optional<Mode> mode;
  std::vector<std::string> ignored;  ///< Keys of the file that had no effect.
};

/// Derives a subagent's settings from its parent's. Fails if the file sets hooks or restricts the
/// sandbox, both of which a subagent shares with its parent.
Result<NarrowedSettings> narrow(const Settings& parent, const NamedAgent& agent);

}  // namespace rein::config
