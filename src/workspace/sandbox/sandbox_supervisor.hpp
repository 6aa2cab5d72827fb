#pragma once

#include <mutex>
#include <optional>

#include "workspace/sandbox/current_user.hpp"
#include "workspace/sandbox/git_bridge.hpp"
#include "workspace/sandbox/home_layer.hpp"
#include "workspace/sandbox/mount_points.hpp"
#include "workspace/sandbox/options.hpp"
#include "workspace/sandbox/port_forwarder.hpp"
#include "workspace/sandbox/proxy.hpp"
#include "workspace/sandbox/write_filter.hpp"

namespace rein::sandbox {

/// Keeps one sandbox running for a session. It picks the backend, starts it on first use, and
/// updates or restarts it when a guarded path or a grant changes. It owns the host's side of that
/// sandbox: the proxy, the ports, the bridge for git and the protected files. Thread-safe.
class SandboxSupervisor {
 public:
  explicit SandboxSupervisor(SandboxOptions options);
  SandboxSupervisor(const SandboxSupervisor&) = delete;
  SandboxSupervisor& operator=(const SandboxSupervisor&) = delete;
  ~SandboxSupervisor() { close(); }

  /// Sets who gets notices and questions, and makes the next use rescan for new matches of the
  /// rules.
  void set_user(UserPrompter& user);

  /// The options, with the granted folders among the writable ones.
  SandboxOptions options();
  void reconfigure(const SandboxOptions& options);

  /// Starts or refreshes the sandbox as needed. Returns null if `auto` found no working backend.
  Result<std::shared_ptr<SandboxProcess>> process();

  /// Returns the running sandbox or null, without starting or refreshing anything.
  std::shared_ptr<SandboxProcess> running();

  /// Runs a program in `process`, and then reviews what it did to protected paths.
  Result<Exit> run(SandboxProcess& process, Program program, const OutputSink& sink,
                   const std::stop_token& stop);

  /// Calls `write`, which changes a file that seems unprotected, and then reviews as after a
  /// command.
  Result<> write_and_review(const std::function<Result<>()>& write);

  /// Returns `off` until a backend has started.
  config::Backend backend();

  Reach reach(const std::string& path);
  ProtectedFiles& protected_files() { return files_; }

  /// What the running backend cannot enforce; empty if nothing.
  std::string gaps();

  /// Lets the next commands here reach the servers that are running in `other`, which it borrows.
  void mirror_servers_of(SandboxSupervisor& other);

  /// The same as the functions of `Workspace`.
  bool serves(int port);
  Result<os::Fd> connect(int port);
  std::string take_notes(std::string_view command);
  std::string explain(std::string_view command, std::string_view output);

  void close();

 private:
  /// The following functions need `mutex_` held.
  [[nodiscard]] LayoutRequest wanted_paths() const;
  Result<> choose();
  Result<> start(config::Backend backend);
  Result<> start_bwrap(HelperOptions helper, bool with_layer);
  Result<> start_landlock(HelperOptions helper);
  Result<> launch(Program launcher, HelperOptions helper, const Layout& layout);
  Result<> refresh();
  /// Returns false if only a new sandbox can have the folders that are granted now.
  bool follow_granted_folders();
  Result<> update_mounts();
  bool mount_new(const std::string& path, const Layout& next);
  Result<> restart(std::string_view why);
  void stop();
  void open_network();
  [[nodiscard]] bool offers_remotes() const;
  void connect_git(Program& program);
  void check_files(ProtectedFiles::Search search = ProtectedFiles::Search::now);
  [[nodiscard]] std::string describe_gaps() const;

  /// Checks the protected files while only background commands run, unless the lock is taken.
  void check_while_idle();
  [[nodiscard]] PortForwarder::Activity activity() const;
  [[nodiscard]] Duration time_in_questions() const;
  std::shared_ptr<PortForwarder> ports();
  Result<os::Fd> connect_inside(int port);

  const workspace::HostOptions host_;
  CurrentUser user_;
  NetworkAccess access_{user_};
  Proxy proxy_;
  ProtectedFiles files_{host_, user_};
  WriteFilter filter_{files_};
  std::atomic<std::size_t> in_foreground_ = 0;
  std::atomic<std::size_t> in_background_ = 0;
  std::atomic<Deadline> last_job_start_;

  std::mutex mutex_;
  SandboxOptions options_;
  LayoutRequest paths_;  ///< Those of the running sandbox.
  std::optional<config::Backend> backend_;
  std::size_t grants_version_ = 0;
  bool reconfigured_ = false;
  bool rescan_ = false;
  bool agent_was_active_ = false;  ///< A command has had a process since the last check of files.
  std::optional<MountPoints> mount_points_;
  std::set<std::string> unmounted_;  ///< Areas that are watched until no command is running.
  std::optional<HomeLayer> layer_;
  os::TemporaryFolder temporary_;
  std::vector<std::string> variables_;
  std::optional<os::Acceptor> proxying_;
  std::unique_ptr<GitBridge> git_bridge_;

  /// A separate lock, since connections need the sandbox while `mutex_` is held to wait for them.
  std::mutex process_mutex_;
  std::shared_ptr<SandboxProcess> process_;
  std::shared_ptr<PortForwarder> ports_;
};

}  // namespace rein::sandbox
