#pragma once

#include <list>
#include <mutex>
#include <optional>

#include "base/os/socket.hpp"
#include "workspace/sandbox/mount_points.hpp"
#include "workspace/sandbox/options.hpp"
#include "workspace/sandbox/proxy.hpp"
#include "workspace/sandbox/sandbox_process.hpp"

namespace rein::sandbox {

/// Keeps one sandbox running for a session. It picks the backend, starts it on first use, updates
/// or restarts it when a guarded path changes on the host, and serves its proxy and ports.
/// Thread-safe.
class SandboxSupervisor {
 public:
  /// Borrows `options`.
  explicit SandboxSupervisor(const SandboxOptions& options);
  SandboxSupervisor(const SandboxSupervisor&) = delete;
  SandboxSupervisor& operator=(const SandboxSupervisor&) = delete;
  ~SandboxSupervisor() { close(); }

  /// Sets who gets notices and questions, and makes the next use rescan for new matches of the
  /// rules.
  void set_user(UserPrompter& user);

  /// Starts or refreshes the sandbox as needed. Returns null if `auto` found no working backend.
  Result<std::shared_ptr<SandboxProcess>> process();

  /// Returns the running sandbox or null, without starting or refreshing anything.
  std::shared_ptr<SandboxProcess> running();

  /// Returns `off` until a backend has started.
  config::Backend backend();

  Reach reach(const std::string& path);

  /// What the running backend cannot enforce; empty if nothing.
  std::string gaps();

  /// Returns the environment variables to add to each command.
  std::vector<std::string> variables();

  /// Resets the tripwires after a command, and reports what had to be undone, if anything.
  std::string inspect();

  std::string explain(std::string_view command, std::string_view output);

  void close();

 private:
  Result<> choose();
  Result<> start(config::Backend backend);
  Result<> start_bwrap(Program launcher, const HelperOptions& helper);
  Result<> start_landlock(Program launcher, HelperOptions helper);
  Result<> refresh();
  Result<> restart(std::string_view why);
  void open_network();
  Result<os::Fd> connect_inside(int port);
  [[nodiscard]] std::string describe_gaps() const;
  std::string reset_tripwires();
  void tell(Level level, std::string message);

  const SandboxOptions& options_;
  std::atomic<UserPrompter*> user_ = nullptr;
  Proxy proxy_;

  std::mutex mutex_;
  std::optional<config::Backend> backend_;
  bool rescan_ = false;
  Layout layout_;
  std::optional<MountPoints> mount_points_;
  os::TemporaryFolder temporary_;
  std::vector<std::string> variables_;
  std::optional<os::Acceptor> proxying_;
  std::list<os::Acceptor> ports_;

  /// A separate lock, since connections need the sandbox while `mutex_` is held to wait for them.
  std::mutex process_mutex_;
  std::shared_ptr<SandboxProcess> process_;
};

}  // namespace rein::sandbox
