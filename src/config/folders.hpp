#pragma once

#include <string>

namespace rein::config {

/// Returns the path of `agent.yaml` in `folder`, or of `agent.yml` if only that exists.
std::string agent_file_in(const std::string& folder);

/// Where rein keeps the user's files: under REIN_HOME if it is set, otherwise in the XDG folders.
struct Folders {
  std::string config;
  std::string state;
  std::string cache;
  std::string runtime;  ///< For the sockets of running sessions.

  static Folders from_environment();

  [[nodiscard]] std::string agent_file() const { return agent_file_in(config); }
  [[nodiscard]] std::string extensions() const { return config + "/extensions"; }
  [[nodiscard]] std::string sessions() const { return state + "/sessions"; }
};

bool has_repository(const std::string& folder);

/// The nearest folder at or above `cwd` that holds `.git`, else `cwd`.
std::string repository_root(const std::string& cwd);

/// The nearest `.rein/agent.yaml` from `cwd` up to the repository's root; empty if there is none.
std::string project_file(const std::string& cwd);

}  // namespace rein::config
