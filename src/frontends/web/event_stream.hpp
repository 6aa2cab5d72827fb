#pragma once

#include "base/net/server_connection.hpp"
#include "frontends/web/session_list.hpp"

namespace rein::web {

/// The session that a page has open, if any, and the last event of it that the page has received.
struct StreamPosition {
  std::string session;
  std::uint64_t after = 0;
  std::function<bool()> welcome;  ///< Whether the page is still authorised.
};

/// Writes a page's server-sent event stream until either side closes it. The stream carries changes
/// to the session list and the open session's events, even across restarts of that session's
/// process.
void stream(net::ServerConnection& visit, const ipc::SessionDirectory& directory,
            SessionList& sessions, StreamPosition place, const std::stop_token& stop);

}  // namespace rein::web
