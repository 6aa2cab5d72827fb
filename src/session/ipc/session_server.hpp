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
  /// From now on it exits once it has been idle for so long, if a time is given. Fails if nobody
  /// could reach it.
  virtual Result<> detach(std::optional<Duration> idle_timeout) = 0;

  /// Returns when the session has ended.
  virtual void wait() = 0;
};

struct SocketOptions {
  SocketRegistry registry;
  std::string session_path;  ///< Empty if nothing may be left on disk.

  LaunchRecord launch;

  /// These three are what earlier processes have left.
  std::uint64_t sequence = 0;
  Usage used;
  std::string title;

  bool listens = true;
  bool takes_prompts = true;
};

/// `session` has had no client yet. It borrows `secrets`.
std::unique_ptr<HostedSession> serve(std::unique_ptr<SessionPort> session, SocketOptions options,
                                     const Secrets& secrets);

}  // namespace rein::ipc
