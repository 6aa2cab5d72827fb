#include "policy/hooks/event_watcher.hpp"

namespace rein::hooks {

EventWatcher::EventWatcher(std::shared_ptr<EventQueue> events, Duration grace, Handle handle)
    : events_(std::move(events)),
      grace_(grace),
      thread_([this, handle = std::move(handle)](const std::stop_token& stop) {
        while (const auto next = events_->pop())
          if (!stop.stop_requested()) handle(*next, stop);
        caught_up_.set_value();
      }) {}

EventWatcher::~EventWatcher() { caught_up_.get_future().wait_for(grace_); }

}  // namespace rein::hooks
