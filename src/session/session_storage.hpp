#pragma once

#include "api/conversation.hpp"
#include "session/options.hpp"
#include "storage/session_catalog.hpp"

namespace rein::session {

/// The file that a session writes to, and what earlier processes have stored there.
struct SessionStorage {
  SessionInfo info;
  std::string path;  ///< Empty if nothing is stored.
  std::unique_ptr<Store> store;
  Conversation conversation;
  Usage used;  ///< The usage of earlier processes.
};

/// Creates a session file, or reopens the one that `options` names. A resumed session works in its
/// original folder, unless `options` names another.
Result<SessionStorage> open_storage(const SessionOptions& options);

/// Deletes all that is stored of a session. Fails while a process has it open.
Result<> remove_session(const storage::ListedSession& listed);

}  // namespace rein::session
