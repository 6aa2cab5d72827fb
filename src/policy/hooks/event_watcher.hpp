#pragma once

#include <functional>
#include <future>
#include <memory>
#include <thread>

#include "api/session_port.hpp"

namespace rein::hooks {

/// Hands a session's events, in order, to a function on a thread of its own, so that the session
/// never waits for it. Destroy it after the session has ended: it then has a last while to catch
/// up.
class EventWatcher {
 public:
  using Handle = std::function<void(const Numbered&, const std::stop_token&)>;

  EventWatcher(std::shared_ptr<EventQueue> events, Duration grace, Handle handle);
  EventWatcher(const EventWatcher&) = delete;
  EventWatcher& operator=(const EventWatcher&) = delete;
  ~EventWatcher();

 private:
  Duration grace_;
  std::promise<void> caught_up_;
  std::jthread thread_;
};

}  // namespace rein::hooks
