#pragma once

#include "base/net/server_connection.hpp"
#include "frontends/web/session_list.hpp"

namespace rein::web {

/// The session that a page has open, if any, and the last of its events that the page has.
struct StreamPosition {
  std::string session;
  std::uint64_t after = 0;
  std::function<bool()> welcome;  ///< Whether the page may still have more.
};

/// Writes a page's one stream of server-sent events, until either side ends: the changes of the
/// board, and that session's events through all its processes.
void stream(net::ServerConnection& visit, const ipc::SessionDirectory& directory,
            SessionList& board, StreamPosition place, const std::stop_token& stop);

}  // namespace rein::web
