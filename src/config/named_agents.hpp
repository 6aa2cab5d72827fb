#pragma once

#include "config/agent_file.hpp"
#include "config/folders.hpp"

namespace rein::config {

/// An agent file that a sub-agent may be started from.
struct NamedAgent {
  std::string name;
  std::string path;
  Result<AgentFile> file;
};

/// Each `NAME.yaml` in the project's `.rein/agents` and the user's `agents`. The project's wins.
std::vector<NamedAgent> find_named_agents(const Folders& folders, const std::string& cwd,
                                          const ProviderNames& provider_names);

/// A sub-agent's settings. They need no trust, since they only take rights away.
struct NarrowedSettings {
  Settings settings;
  Rules rules;        ///< Those that it adds to its parent's.
  std::string model;  ///< A profile, or a model on the parent's server.
  std::optional<Mode> mode;
  std::vector<std::string> ignored;  ///< Keys.
};

/// Fails if the file asks for a guard that a sub-agent cannot have of its own.
Result<NarrowedSettings> narrow(const Settings& parent, const NamedAgent& agent);

}  // namespace rein::config
