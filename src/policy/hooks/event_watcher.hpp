#pragma once

#include <functional>
#include <future>
#include <memory>
#include <thread>

#include "api/session_port.hpp"

namespace rein::hooks {

/// Passes a session's events, in order, to a function on a separate thread, so that the session
/// never waits for it. Destroy the watcher after the session has ended; the destructor waits up to
/// `grace` for the remaining events.
class EventWatcher {
 public:
  using Handle = std::function<void(const Numbered&, const std::stop_token&)>;

  EventWatcher(std::shared_ptr<EventQueue> events, Duration grace, Handle handle);
  EventWatcher(const EventWatcher&) = delete;
  EventWatcher& operator=(const EventWatcher&) = delete;
  ~EventWatcher();

  /// Drops the remaining events, so that the watcher can be destroyed while the session goes on.
  void abandon() { events_->abandon(); }

 private:
  std::shared_ptr<EventQueue> events_;
  Duration grace_;
  std::promise<void> caught_up_;
  std::jthread thread_;
};

}  // namespace rein::hooks
