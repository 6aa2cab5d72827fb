#pragma once

#include <stop_token>
#include <thread>

#include "base/os/fd.hpp"

namespace rein::sandbox {

/// Gives a stop token for the work that a command has asked for through a socket. The token is
/// stopped when the command closes that socket, or when `stop` is.
class ClientWatch {
 public:
  /// Borrows `client`.
  ClientWatch(const os::Fd& client, const std::stop_token& stop)
      : on_stop_(stop, Stop{source_}), watcher_([this, &client](const std::stop_token& done) {
          if (os::Poller(done).wait(client.get(), POLLRDHUP, never) == os::Poller::Outcome::ready)
            source_.request_stop();
        }) {}

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  struct Stop {
    std::stop_source source;
    void operator()() { source.request_stop(); }
  };

  std::stop_source source_;
  std::stop_callback<Stop> on_stop_;
  std::jthread watcher_;
};

}  // namespace rein::sandbox
