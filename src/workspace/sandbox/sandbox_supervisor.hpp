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

/// Keeps one sandbox running for a session: picks the backend, starts it on first use, mends or
/// replaces it when the host changes what it guards, and serves its proxy and its ports. Safe to
/// use from several threads.
class SandboxSupervisor {
 public:
  /// It borrows `options`.
  explicit SandboxSupervisor(const SandboxOptions& options);
  SandboxSupervisor(const SandboxSupervisor&) = delete;
  SandboxSupervisor& operator=(const SandboxSupervisor&) = delete;
  ~SandboxSupervisor() { close(); }

  /// Also has the next use look for new matches of the rules.
  void attend(UserPrompter& person);

  /// A sandbox that holds now; null if `auto` found none.
  Result<std::shared_ptr<SandboxProcess>> cell();

  /// The one that is running, without starting or checking anything.
  std::shared_ptr<SandboxProcess> running();

  /// `off` until one has started.
  config::Backend backend();

  Reach reach(const std::string& path);

  /// What the running backend cannot enforce; empty if nothing.
  std::string gaps();

  /// For each command.
  std::vector<std::string> variables();

  /// After a command: what had to be undone, if anything.
  std::string inspect();

  std::string explain(std::string_view command, std::string_view output);

  void close();

 private:
  Result<> choose();
  Result<> start(config::Backend backend);
  Result<> start_bwrap(Program launcher, const HelperOptions& orders);
  Result<> start_landlock(Program launcher, HelperOptions orders);
  Result<> refresh();
  Result<> restart(std::string_view why);
  void open_network();
  Result<os::Fd> connect_inside(int port);
  [[nodiscard]] std::string gaps_now() const;
  std::string reset_tripwires();
  void tell(Level level, std::string message);

  const SandboxOptions& options_;
  std::atomic<UserPrompter*> person_ = nullptr;
  Proxy proxy_;

  std::mutex mutex_;
  std::optional<config::Backend> backend_;
  bool look_again_ = false;
  Layout layout_;
  std::optional<MountPoints> mount_points_;
  os::TemporaryFolder temporary_;
  std::vector<std::string> variables_;
  std::optional<os::Acceptor> proxying_;
  std::list<os::Acceptor> ports_;

  /// Its own lock, since connections need it while `mutex_` is held to wait for their end.
  std::mutex cell_mutex_;
  std::shared_ptr<SandboxProcess> cell_;
};

}  // namespace rein::sandbox
