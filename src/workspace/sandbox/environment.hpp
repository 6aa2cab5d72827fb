#pragma once

#include <string>
#include <vector>

#include "config/sandbox_settings.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// Changes to the variables of commands: credentials go, and builds use the private caches.
std::vector<std::string> environment_for(const LayoutRequest& wishes,
                                         const config::SandboxSettings& settings);

/// Sends programs to the proxy. With `for_loopback`, also for this machine's own addresses.
std::vector<std::string> proxy_environment(int port, bool for_loopback);

/// Pairs of a file or folder of the host's caches, and the place of its links in the private ones,
/// so that what is downloaded already builds without a network.
std::vector<std::string> cache_seeds(const LayoutRequest& wishes);

}  // namespace rein::sandbox
