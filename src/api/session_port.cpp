#include "api/session_port.hpp"

#include "base/limits.hpp"

namespace rein {
namespace {

template <class Delta>
bool merge(Event& last, const Event& next) {
  auto* into = std::get_if<Delta>(&last);
  const auto* from = std::get_if<Delta>(&next);
  if (into == nullptr || from == nullptr) return false;
  into->text += from->text;
  return true;
}

}  // namespace

bool EventQueue::absorb(const Event& event) {
  if (waiting_.size() < limits::event_backlog) return false;
  Event& last = waiting_.back().event;
  return std::holds_alternative<event::ToolProgress>(event) ||
         std::holds_alternative<event::Progress>(event) || merge<event::TextDelta>(last, event) ||
         merge<event::ReasoningDelta>(last, event);
}

void EventQueue::push(const Numbered& next) {
  {
    const std::scoped_lock lock(mutex_);
    if (ended_ || absorb(next.event)) return;
    if (waiting_.empty() && wake_) wake_();
    waiting_.push_back(next);
    ended_ = ended_ || std::holds_alternative<event::SessionEnd>(next.event);
  }
  changed_.notify_one();
}

void EventQueue::on_arrival(std::function<void()> wake) {
  const std::scoped_lock lock(mutex_);
  wake_ = std::move(wake);
}

std::deque<Numbered> EventQueue::drain() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(waiting_, {});
}

void EventQueue::abandon() {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  wake_ = {};
  waiting_.clear();
  changed_.notify_all();
}

std::optional<Numbered> EventQueue::pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ended_ || !waiting_.empty(); });
  if (waiting_.empty()) return std::nullopt;
  Numbered next = std::move(waiting_.front());
  waiting_.pop_front();
  return next;
}

}  // namespace rein
