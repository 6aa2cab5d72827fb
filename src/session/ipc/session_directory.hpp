#pragma once

#include "session/ipc/launch_record.hpp"
#include "session/ipc/socket_client.hpp"
#include "session/ipc/socket_registry.hpp"
#include "storage/session_catalog.hpp"

namespace rein::ipc {

/// This user's sessions, running or only stored. For any thread.
struct SessionDirectory {
  SocketRegistry registry;
  storage::SessionCatalog catalog;
  LaunchRecord usual;  ///< For a session that has no launch of its own.

  /// The whole id, from any start that only one session has. A running one goes first.
  [[nodiscard]] Result<std::string> find(std::string_view start) const;

  /// Fails with the cause `missing` if it is not running.
  [[nodiscard]] Result<SocketClient> connect(const std::string& id) const;

  struct Answered {
    SocketClient link;
    json::Value response;
  };

  /// Sends a command to the session, which is resumed for that if need be. It may be sent twice,
  /// if the session exits just then, so it must be a query or a prompt.
  [[nodiscard]] Result<Answered> wake(const std::string& id, json::Object frame,
                                      const std::stop_token& stop) const;

  /// Of all that are running, in the order of a listing.
  [[nodiscard]] json::Array summaries() const;

  /// Stands in for the summary of one that does not answer.
  [[nodiscard]] json::Object unresponsive(const std::string& id) const;

  /// Returns once it has ended, and its process too if it was detached.
  [[nodiscard]] Result<> stop(const std::string& id) const;
};

}  // namespace rein::ipc
