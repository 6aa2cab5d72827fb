#pragma once

#include <memory>
#include <string>

#include "api/workspace.hpp"

/// The implementations of `Workspace`, the place where tools work. This folder has the plain host
/// and a subagent's view. The subfolders add a sandbox, remote machines, recording and undo.
namespace rein::workspace {

class ChangeRecorder;

struct HostOptions {
  std::string root;
  std::string scratch;
  std::vector<std::string> env;  ///< NAME=VALUE, for every program.
  bool remove_scratch = false;   ///< Remove `scratch` when the workspace is destroyed.
  std::vector<std::string> own;  ///< rein's folders, whose changes are not the agent's work.
  std::shared_ptr<ChangeRecorder> recorder;  ///< Null if no change is to be recorded.
};

/// Makes a workspace on this machine that runs with the user's own rights.
std::unique_ptr<Workspace> make_host(HostOptions options);

}  // namespace rein::workspace
