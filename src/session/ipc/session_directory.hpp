#pragma once

#include "session/ipc/launch_record.hpp"
#include "session/ipc/socket_client.hpp"
#include "session/ipc/socket_registry.hpp"
#include "storage/session_catalog.hpp"

namespace rein::ipc {

/// The current user's sessions, running or stored. Thread-safe.
struct SessionDirectory {
  SocketRegistry registry;
  storage::SessionCatalog catalog;
  LaunchRecord usual;  ///< Used for a session that has no launch record.

  /// Expands a unique prefix to a session id. Running sessions take precedence.
  [[nodiscard]] Result<std::string> find(std::string_view start) const;

  /// Fails with the cause `missing` if the session is not running.
  [[nodiscard]] Result<SocketClient> connect(const std::string& id) const;

  struct Answered {
    SocketClient link;
    json::Value response;
  };

  /// Sends a command to the session, resuming it first if needed. If the session exits just then,
  /// the command is sent twice, so it must be a query or a prompt.
  [[nodiscard]] Result<Answered> wake(const std::string& id, json::Object frame,
                                      const std::stop_token& stop) const;

  /// The summaries of all running sessions, in listing order.
  [[nodiscard]] json::Array summaries() const;

  /// A placeholder summary for a session that does not answer.
  [[nodiscard]] json::Object unresponsive(const std::string& id) const;

  /// Returns once the session has ended, and its process too if it was detached.
  [[nodiscard]] Result<> stop(const std::string& id) const;
};

}  // namespace rein::ipc
