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

/// Says which restriction probably made a command fail, or returns an empty string. The kernel does
/// not report this, so the guess is based on the command's output and the paths that it names.
std::string diagnose(const DenialContext& context, std::string_view command,
                     std::string_view output);

}  // namespace rein::sandbox
