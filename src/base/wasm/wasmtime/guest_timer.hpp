#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/time.hpp"

namespace rein::wasm {

/// Interrupts one guest at its deadline, or when it is cancelled.
///
/// Running code notices only a change of the engine's epoch, which all guests share. One thread
/// sleeps until the earliest deadline and then advances the epoch. Each guest then checks whether
/// its own timer has expired.
class GuestTimer {
 public:
  GuestTimer(Deadline deadline, const std::stop_token& stop);
  GuestTimer(const GuestTimer&) = delete;
  GuestTimer& operator=(const GuestTimer&) = delete;
  ~GuestTimer();

  [[nodiscard]] bool expired() const { return stop_.stop_requested() || Clock::now() >= deadline_; }

  /// Sleeps until `end`, or until the timer expires.
  void sleep_until(Deadline end) const;

 private:
  class Ticker;
  struct WakeTicker {
    void operator()() const;
  };

  Deadline deadline_;
  std::stop_token stop_;
  std::stop_callback<WakeTicker> on_stop_;
};

}  // namespace rein::wasm
