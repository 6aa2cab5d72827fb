#pragma once

#include <string>
#include <vector>

#include "base/os/fd.hpp"

/// Sessions that are running: each one's socket, and the clients of those. docs/detach.md has the
/// protocol.
namespace rein::ipc {

/// The private folder in which each running session has its socket. There is no other record of
/// them, and a socket whose process has died is removed by whoever finds it. For any thread.
class SocketRegistry {
 public:
  explicit SocketRegistry(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string path_of(const std::string& id) const;

  /// Makes the folder, and keeps others out of it.
  [[nodiscard]] Result<> prepare() const;

  /// Those that seem to be running.
  [[nodiscard]] std::vector<std::string> ids() const;

  /// Fails with the cause `missing` if it is not running.
  [[nodiscard]] Result<os::Fd> connect(const std::string& id) const;

  [[nodiscard]] Result<os::Fd> listen(const std::string& id) const;
  void withdraw(const std::string& id) const;

 private:
  [[nodiscard]] Result<os::Fd> open() const;

  std::string folder_;
};

}  // namespace rein::ipc
