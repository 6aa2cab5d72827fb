#pragma once

#include <string>
#include <string_view>

#include "config/sandbox_settings.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

struct DenialContext {
  const Layout& layout;
  std::string root;
  config::Network::Kind network;
  bool mounts = true;  ///< Landlock refuses a write with EACCES, and a mount with EROFS or EBUSY.
};

/// Which part of the boundary a failed command seems to have met; empty if none. The kernel does
/// not tell, so this goes by what the command printed, and by the paths that it names.
std::string diagnose(const DenialContext& scene, std::string_view command, std::string_view output);

}  // namespace rein::sandbox
