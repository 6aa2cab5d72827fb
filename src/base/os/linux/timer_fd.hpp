#pragma once

#include "base/os/fd.hpp"

namespace rein::os {

/// A descriptor that becomes readable at a set time. One thread can use it to wake another's
/// `poll`.
class TimerFd {
 public:
  TimerFd();

  [[nodiscard]] int fd() const { return timer_.get(); }

  /// Sets the time, and makes the descriptor unreadable until then. `never` disarms the timer.
  void set(Deadline when) const;

 private:
  Fd timer_;
};

}  // namespace rein::os
