#pragma once

#include <memory>
#include <string>

#include "config/sandbox_settings.hpp"
#include "sandbox/layout.hpp"
#include "workspace/host.hpp"

namespace rein::sandbox {

/// All that any backend is made from.
struct Options {
  config::SandboxSettings settings;
  bool imposed =
      false;  ///< By the machine's policy, so there is no going without, and no new host.
  Wishes wishes;
  workspace::HostOptions host;
  std::string state;  ///< rein's folders.
  std::string cache;
};

/// bubblewrap or Landlock around the project on this machine; with `auto`, the first that works,
/// and else neither.
std::unique_ptr<Workspace> make_local(Options options);

}  // namespace rein::sandbox
