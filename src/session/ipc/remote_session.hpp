#pragma once

#include "api/session_port.hpp"
#include "api/session_store.hpp"
#include "session/ipc/socket_client.hpp"

namespace rein::ipc {

struct RemoteOptions {
  SessionInfo info;
  std::string name;  ///< Logged beside this client's prompts and answers.
  std::function<Result<std::vector<Entry>>()> entries;  ///< The conversation, for an export.
  /// Called if the session dies, before the synthetic SessionEnd.
  std::function<void()> died = [] {};
};

/// Returns a SessionPort for another process's session. Its one client first gets the latest events
/// and the current state. Shutdown only disconnects, and the session keeps running.
std::unique_ptr<SessionPort> remote_session(SocketClient link, RemoteOptions options);

}  // namespace rein::ipc
