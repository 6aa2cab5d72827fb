#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "protocol/commands.hpp"
#include "protocol/events.hpp"

namespace rein {

/// One client's events. The session never waits for it: when the client falls behind, deltas merge
/// and live output is dropped, since the reply or the result that follows holds what matters.
class EventQueue {
 public:
  void push(const Numbered& next);

  /// Waits for an event. Gives nothing after SessionEnd.
  std::optional<Numbered> pop();

  /// For a client that waits on something else too: `wake` is called, on any thread, when the queue
  /// stops being empty, and `drain` takes all that is there.
  void on_arrival(void (*wake)());
  std::deque<Numbered> drain();

 private:
  bool absorb(const Event& event);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Numbered> waiting_;
  void (*wake_)() = nullptr;
  bool ended_ = false;
};

/// A session as its clients see it: commands in, events out. Safe to use from any thread.
class SessionPort {
 public:
  virtual ~SessionPort() = default;

  [[nodiscard]] virtual const SessionInfo& info() const = 0;

  /// `can_answer` promises that a person will see each Ask. The session starts with its first
  /// client.
  virtual std::shared_ptr<EventQueue> attach(bool can_answer) = 0;

  /// Never waits for the work that the command starts.
  virtual Result<> send(Command command) = 0;
};

}  // namespace rein
