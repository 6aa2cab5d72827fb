#include "base/wasm/wasmtime/guest_timer.hpp"

#include <algorithm>
#include <thread>
#include <vector>

#include "base/wasm/wasmtime/runtime.hpp"

namespace rein::wasm {

class GuestTimer::Ticker {
 public:
  /// Never destroyed, like the engine.
  static Ticker& instance() {
    static auto* const one = new Ticker;
    return *one;
  }

  void add(const GuestTimer* timer) {
    const std::scoped_lock lock(mutex_);
    timers_.push_back(timer);
    // Usually the thread will wake before this deadline anyway, and needs no signal.
    if (timer->deadline_ < next_wake_ || timer->expired()) changed_.notify_one();
  }

  void remove(const GuestTimer* timer) {
    const std::scoped_lock lock(mutex_);
    std::erase(timers_, timer);
  }

  void wake() {
    const std::scoped_lock lock(mutex_);
    changed_.notify_one();
  }

 private:
  Ticker() {
    std::thread([this] { tick(); }).detach();
  }

  [[noreturn]] void tick() {
    std::unique_lock lock(mutex_);
    while (true) {
      next_wake_ = after(std::chrono::hours(24));
      for (const GuestTimer* timer : timers_) next_wake_ = std::min(next_wake_, timer->deadline_);
      // A guest that is renewing its epoch can miss a tick, so keep ticking until it has ended.
      if (std::ranges::any_of(timers_, &GuestTimer::expired)) {
        wasmtime_engine_increment_epoch(engine());
        next_wake_ = after(std::chrono::milliseconds(10));
      }
      changed_.wait_until(lock, next_wake_);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<const GuestTimer*> timers_;
  Deadline next_wake_ = never;
};

void GuestTimer::WakeTicker::operator()() const { Ticker::instance().wake(); }

GuestTimer::GuestTimer(Deadline deadline, const std::stop_token& stop)
    : deadline_(deadline), stop_(stop), on_stop_(stop, WakeTicker{}) {
  Ticker::instance().add(this);
}

GuestTimer::~GuestTimer() { Ticker::instance().remove(this); }

void GuestTimer::sleep_until(Deadline end) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop_, std::min(end, deadline_),
                                           [] { return false; });
}

}  // namespace rein::wasm
