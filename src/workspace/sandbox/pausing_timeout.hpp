#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <stop_token>
#include <thread>

#include "base/time.hpp"
#include "workspace/sandbox/current_user.hpp"

namespace rein::sandbox {

/// A command's timeout that does not run while the user has a question to answer. Its token is
/// stopped when the time is up, or when `stop` is.
class PausingTimeout {
 public:
  /// Borrows `user`.
  PausingTimeout(Duration limit, const CurrentUser& user, const std::stop_token& stop)
      : on_stop_(stop, [this] { source_.request_stop(); }),
        timer_([this, limit, &user](const std::stop_token& done) {
          constexpr Duration step(100);
          for (Duration left = limit; left > Duration(0);) {
            const Clock::time_point start = Clock::now();
            if (!sleep_for(std::min(left, step), done)) return;
            if (!user.is_being_asked()) left -= since(start);
          }
          expired_ = true;
          source_.request_stop();
        }) {}

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  [[nodiscard]] bool has_expired() const { return expired_; }

 private:
  std::stop_source source_;
  std::atomic<bool> expired_ = false;
  std::stop_callback<std::function<void()>> on_stop_;
  std::jthread timer_;
};

}  // namespace rein::sandbox
