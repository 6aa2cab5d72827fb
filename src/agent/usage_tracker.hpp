#pragma once

#include <mutex>

#include "api/message.hpp"

namespace rein::agent {

/// The one budget of a session and all its sub-agents. Safe to use from any thread.
class UsageTracker {
 public:
  /// Since this process started.
  struct Sum {
    Usage usage;
    std::size_t requests = 0;
  };

  explicit UsageTracker(std::size_t most_turns) : most_turns_(most_turns) {}

  void add(const Usage& usage) {
    const std::scoped_lock lock(mutex_);
    sum_.usage += usage;
    ++sum_.requests;
  }

  [[nodiscard]] Sum sum() const {
    const std::scoped_lock lock(mutex_);
    return sum_;
  }

  /// Model calls and sub-agents are counted for each of the person's prompts.
  void begin_prompt() {
    const std::scoped_lock lock(mutex_);
    turns_ = 0;
    agents_ = agents_at_work_;
  }

  /// Anything else that a client asks for gives those at work no new budget.
  void begin_request() {
    const std::scoped_lock lock(mutex_);
    if (agents_at_work_ == 0) turns_ = agents_ = 0;
  }

  [[nodiscard]] std::size_t most_turns() const { return most_turns_; }
  [[nodiscard]] bool take_turn() {
    const std::scoped_lock lock(mutex_);
    return ++turns_ <= most_turns_;
  }

  [[nodiscard]] bool take_agent(std::size_t most) {
    const std::scoped_lock lock(mutex_);
    if (agents_ >= most) return false;
    ++agents_;
    ++agents_at_work_;
    return true;
  }
  void agent_ended() {
    const std::scoped_lock lock(mutex_);
    --agents_at_work_;
  }

 private:
  const std::size_t most_turns_;
  mutable std::mutex mutex_;
  Sum sum_;
  std::size_t turns_ = 0;
  std::size_t agents_ = 0;
  std::size_t agents_at_work_ = 0;
};

}  // namespace rein::agent
