#pragma once

#include <string>
#include <vector>

#include "config/sandbox_settings.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// Returns the environment changes for commands: credentials are removed, and a build cache that
/// the private layer does not cover is moved to a writable place.
std::vector<std::string> environment_for(const LayoutRequest& request, const Layout& layout,
                                         const config::SandboxSettings& settings);

/// Returns the variables that send traffic to the proxy. With `for_loopback`, that includes
/// loopback.
std::vector<std::string> proxy_environment(int port, bool for_loopback);

/// Returns pairs of a path in the host's caches and the path of its links in the private caches.
/// The links let already downloaded dependencies build without a network.
std::vector<std::string> cache_seeds(const LayoutRequest& request, const Layout& layout);

}  // namespace rein::sandbox
