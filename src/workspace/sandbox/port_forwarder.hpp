#pragma once

#include <condition_variable>
#include <map>

#include "base/os/socket.hpp"
#include "workspace/sandbox/network_access.hpp"
#include "workspace/sandbox/sandbox_process.hpp"

namespace rein::sandbox {

/// Joins the loopback interfaces of one running sandbox and of the host, port by port and with the
/// user's approval. Thread-safe.
class PortForwarder {
 public:
  struct Activity {
    bool foreground = false;  ///< A command is running that the agent waits for.
    bool background = false;  ///< A job is running, or what an earlier command left behind.
  };
  struct ForwarderParts {
    std::shared_ptr<SandboxProcess> sandbox;
    NetworkAccess& access;
    UserPrompter& user;
    std::shared_ptr<policy::Grants> grants;  ///< Null if the user may not open ports.
    std::function<Activity()> activity;
    bool may_reach_host = false;
    std::function<void()> on_poll;  ///< Called each time that it looks for servers.
  };

  /// Opens the `listed` ports on the host at once.
  PortForwarder(ForwarderParts parts, const std::vector<int>& listed);

  /// Call this before a command connects to `port`. If only the host has a server there, the
  /// connection will lead to it, once the user has allowed that.
  void before_connect(int port);

  /// Frees the ports inside that lead to servers which commands may no longer reach.
  void drop_refused();

  /// Looks for new servers inside while anything runs in the background, and offers their ports.
  void watch();

  /// Makes exactly those `ports` inside lead to the servers of another sandbox.
  using Connect = std::function<Result<os::Fd>(int port)>;
  void mirror(const std::set<int>& ports, const Connect& connect);

  /// Excludes a port on which rein itself listens inside.
  void ignore(int port);

  /// The ports of the servers that commands have started.
  std::set<int> servers();

 private:
  /// A server inside, as the watching thread knows it.
  struct FoundServer {
    Deadline seen = Clock::now();
    int host_port = 0;
    std::unique_ptr<os::Acceptor> forwarding;
    std::jthread question;
  };

  void follow_servers(const std::stop_token& stop);
  void update(int port, FoundServer& server);
  void offer(int port, const std::stop_token& stop);
  std::unique_ptr<os::Acceptor> forward_inward(os::Fd listener, int port);
  void stop_forwarding(FoundServer& server);

  ForwarderParts parts_;
  std::mutex mutex_;
  std::set<int> ignored_;     ///< The ports that are not to be offered.
  std::set<int> own_inside_;  ///< The ports on which rein listens, on each side.
  std::set<int> own_on_host_;
  std::set<int> host_servers_;
  Deadline host_servers_expire_;
  std::map<int, std::unique_ptr<os::Acceptor>> outward_;
  std::map<int, std::unique_ptr<os::Acceptor>> mirrored_;
  std::map<int, std::unique_ptr<os::Acceptor>> listed_;  ///< Constant after construction.
  bool wants_watch_ = false;
  std::condition_variable_any watch_wanted_;
  std::jthread watcher_;
};

}  // namespace rein::sandbox
