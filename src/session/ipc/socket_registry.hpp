#pragma once

#include <string>
#include <vector>

#include "base/os/fd.hpp"

/// The socket protocol of running sessions. Each session logs its events and serves a Unix socket,
/// through which other processes list, attach to, drive and stop it. This folder has both the
/// server and the clients, and docs/detach.md describes the protocol.
namespace rein::ipc {

/// The private folder in which each running session has its socket. It is the only record of
/// running sessions, and whoever finds a dead process's socket removes it. Thread-safe.
class SocketRegistry {
 public:
  explicit SocketRegistry(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string path_of(const std::string& id) const;

  /// Creates the folder, and closes it to other users.
  [[nodiscard]] Result<> prepare() const;

  /// The ids of the sessions that have a socket, which may be stale.
  [[nodiscard]] std::vector<std::string> ids() const;

  /// Fails with the cause `missing` if the session is not running.
  [[nodiscard]] Result<os::Fd> connect(const std::string& id) const;

  [[nodiscard]] Result<os::Fd> listen(const std::string& id) const;
  void withdraw(const std::string& id) const;

 private:
  [[nodiscard]] Result<os::Fd> open() const;

  std::string folder_;
};

}  // namespace rein::ipc
