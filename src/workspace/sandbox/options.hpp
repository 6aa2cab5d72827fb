#pragma once

#include <memory>
#include <string>

#include "config/sandbox_settings.hpp"
#include "workspace/host_workspace.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// All that any backend is made from.
struct SandboxOptions {
  config::SandboxSettings settings;
  bool imposed =
      false;  ///< By the machine's policy, so there is no going without, and no new host.
  LayoutRequest wishes;
  workspace::HostOptions host;
  std::string state;  ///< rein's folders.
  std::string cache;
};

/// bubblewrap or Landlock around the project on this machine; with `auto`, the first that works,
/// and else neither.
std::unique_ptr<Workspace> make_local(SandboxOptions options);

}  // namespace rein::sandbox
