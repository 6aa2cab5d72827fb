#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sandbox/layout.hpp"
#include "sandbox/link.hpp"

/// The keeper is rein's own binary, living inside the sandbox for a whole session. It starts the
/// commands and does the file tools' work there, so both meet the same boundary, and a step pays
/// for no launch of a sandbox.
///
/// Its stdin is a socket. Over that it gets its Orders, answers with a Report, and from then on
/// gets new sockets, each for one call at a time. Closing one cancels its call; closing stdin ends
/// the keeper.
namespace rein::sandbox {

constexpr std::string_view keeper_flag = "--sandbox-keeper";

struct Orders {
  std::string root;
  bool isolate_network = true;
  bool listen_for_proxy = false;
  std::optional<Layout> landlock;  ///< If nothing has confined its files yet.
  std::vector<std::string> seeds;  ///< Pairs of a folder and a copy of it to fill with links.

  [[nodiscard]] Frame to_frame() const;
  static Orders from(Frame& frame);
};

/// After `Reply::ok`, with the proxy's listening socket attached. A second frame brings the mount
/// namespace.
struct Report {
  bool own_network = false;
  bool can_write = false;  ///< The project.
};

[[noreturn]] void keep_sandbox();

}  // namespace rein::sandbox
