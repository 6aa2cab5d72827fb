#pragma once

#include <mutex>

#include "base/time.hpp"

namespace rein {

/// Adds up the time during which at least one wait was going on. Thread-safe.
class WaitClock {
 public:
  /// Calls `wait`, and returns its result.
  template <class Wait>
  auto measure(Wait wait) {
    struct Running {
      WaitClock& clock;
      ~Running() { clock.add_waits(-1); }
    };
    add_waits(1);
    const Running running{*this};
    return wait();
  }

  /// The total includes the waits that have not ended.
  [[nodiscard]] Duration total() const {
    const std::scoped_lock lock(mutex_);
    return waits_ > 0 ? total_ + since(last_change_) : total_;
  }

 private:
  void add_waits(int count) {
    const std::scoped_lock lock(mutex_);
    if (waits_ > 0) total_ += since(last_change_);
    last_change_ = Clock::now();
    waits_ += count;
  }

  mutable std::mutex mutex_;
  int waits_ = 0;
  Clock::time_point last_change_;
  Duration total_{};
};

}  // namespace rein
