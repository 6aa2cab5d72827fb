#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/sandbox_settings.hpp"
#include "policy/host_list.hpp"
#include "workspace/host_workspace.hpp"
#include "workspace/sandbox/layout.hpp"

/// The local sandbox. The settings become a Layout, a table of paths that bubblewrap or Landlock
/// enforces. On the host, a SandboxSupervisor keeps one sandbox running for the session. Inside it,
/// the sandbox helper runs the commands and file operations.
namespace rein::sandbox {

/// The options from which every backend is created.
struct SandboxOptions {
  config::SandboxSettings settings;
  bool imposed = false;    ///< Required by machine policy: no fallback, and no new hosts.
  policy::HostList hosts;  ///< Its grants also hold the ports and folders that the user has added.
  std::vector<std::string> denied_commands;  ///< The patterns of the `deny` rules for `bash`.
  LayoutRequest paths;
  workspace::HostOptions host;
  std::string state;  ///< rein's folders.
  std::string cache;
};

/// Makes a bubblewrap or Landlock sandbox around the project on this machine. With `auto`, it uses
/// the first that works, or no sandbox if neither does.
std::unique_ptr<Workspace> make_local(SandboxOptions options);

/// Gives a workspace from `make_local` new settings and paths. If they differ from the old ones,
/// its sandbox starts again at the next call. Returns false for any other workspace.
bool reconfigure(Workspace& workspace, const SandboxOptions& options);

}  // namespace rein::sandbox
