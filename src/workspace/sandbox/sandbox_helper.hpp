#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workspace/sandbox/helper_protocol.hpp"
#include "workspace/sandbox/layout.hpp"

/// The sandbox helper is rein's own binary, running inside the sandbox for a whole session. It
/// starts the commands and does the file tools' work, so both meet the same boundary and no call
/// has to launch a sandbox.
///
/// Its stdin is a socket. It receives HelperOptions there, answers with a HelperStatus, and then
/// receives further sockets, each of which carries one call at a time. Closing such a socket
/// cancels its call. Closing stdin ends the helper.
namespace rein::sandbox {

constexpr std::string_view helper_flag = "--sandbox-helper";

struct HelperOptions {
  std::string root;
  bool isolate_network = true;
  bool listen_for_proxy = false;
  std::optional<Layout> landlock;  ///< Set if the helper must confine its own file access.
  std::vector<std::string> seeds;  ///< Pairs of a folder and a copy of it to fill with links.

  [[nodiscard]] HelperMessage to_frame() const;
  static HelperOptions from(HelperMessage& frame);
};

/// Follows `HelperReply::ok`, with the proxy's listening socket attached. A second message carries
/// the mount namespace.
struct HelperStatus {
  bool own_network = false;
  bool can_write = false;  ///< Whether the project is writable.
};

[[noreturn]] void run_sandbox_helper();

}  // namespace rein::sandbox
