#pragma once

#include "api/session_port.hpp"
#include "api/session_store.hpp"
#include "session/ipc/socket_client.hpp"

namespace rein::ipc {

struct RemoteOptions {
  SessionInfo info;
  std::string name;  ///< In the log, beside this client's prompts and answers.
  std::function<Result<std::vector<Entry>>()> entries;  ///< The conversation, for an export.
  std::function<void()> died = [] {};  ///< Called before the SessionEnd that stands for that.
};

/// Another process's session, for a front end that cannot tell. Its one client first gets the
/// latest events and all that still holds. A Shutdown only leaves it.
std::unique_ptr<SessionPort> remote_session(SocketClient link, RemoteOptions options);

}  // namespace rein::ipc
