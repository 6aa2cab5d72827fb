#include "base/os/linux/timer_fd.hpp"

#include <sys/timerfd.h>

namespace rein::os {

TimerFd::TimerFd() : timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {}

void TimerFd::set(Deadline when) const {
  using namespace std::chrono_literals;
  const Clock::duration time = when == never ? 0ns : when.time_since_epoch();
  const itimerspec setting{.it_value = {time / 1s, (time % 1s) / 1ns}};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace rein::os
