#pragma once

#include "base/os/fd.hpp"

namespace rein::os {

/// A descriptor that becomes readable at a set time, by which one thread wakes another's `poll`.
class TimerFd {
 public:
  TimerFd();

  [[nodiscard]] int fd() const { return timer_.get(); }

  /// Replaces the earlier time, and silences it until then. `never` only silences it.
  void set(Deadline when) const;

 private:
  Fd timer_;
};

}  // namespace rein::os
