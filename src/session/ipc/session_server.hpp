#pragma once

#include "api/session_port.hpp"
#include "base/secrets.hpp"
#include "session/ipc/launch_record.hpp"
#include "session/ipc/socket_registry.hpp"

namespace rein::ipc {

/// A session that also logs its events and serves its socket, on one more thread. Destroying it
/// ends the session.
class HostedSession : public SessionPort {
 public:
  /// Makes the session exit once it has been idle for `idle_timeout`, if that is given. Fails if no
  /// client could reach the session.
  virtual Result<> detach(std::optional<Duration> idle_timeout) = 0;

  /// Returns when the session has ended.
  virtual void wait() = 0;
};

struct SocketOptions {
  SocketRegistry registry;
  std::string session_path;  ///< Empty if nothing may be left on disk.

  LaunchRecord launch;

  /// `sequence`, `used` and `title` are restored from earlier processes.
  std::uint64_t sequence = 0;
  Usage used;
  std::string title;

  bool listens = true;
  bool takes_prompts = true;
};

/// No client may have attached to `session` yet. The result borrows `secrets`.
std::unique_ptr<HostedSession> serve(std::unique_ptr<SessionPort> session, SocketOptions options,
                                     const Secrets& secrets);

}  // namespace rein::ipc
