#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workspace/sandbox/helper_protocol.hpp"
#include "workspace/sandbox/layout.hpp"

/// The keeper is rein's own binary, living inside the sandbox for a whole session. It starts the
/// commands and does the file tools' work there, so both meet the same boundary, and a step pays
/// for no launch of a sandbox.
///
/// Its stdin is a socket. Over that it gets its Orders, answers with a Report, and from then on
/// gets new sockets, each for one call at a time. Closing one cancels its call; closing stdin ends
/// the keeper.
namespace rein::sandbox {

constexpr std::string_view helper_flag = "--sandbox-keeper";

struct HelperOptions {
  std::string root;
  bool isolate_network = true;
  bool listen_for_proxy = false;
  std::optional<Layout> landlock;  ///< If nothing has confined its files yet.
  std::vector<std::string> seeds;  ///< Pairs of a folder and a copy of it to fill with links.

  [[nodiscard]] HelperMessage to_frame() const;
  static HelperOptions from(HelperMessage& frame);
};

/// After `Reply::ok`, with the proxy's listening socket attached. A second frame brings the mount
/// namespace.
struct HelperStatus {
  bool own_network = false;
  bool can_write = false;  ///< The project.
};

[[noreturn]] void run_sandbox_helper();

}  // namespace rein::sandbox
