#pragma once

#include <atomic>
#include <mutex>

#include "api/message.hpp"

namespace rein::agent {

/// The usage and budget that a session shares with all its subagents. Thread-safe.
class UsageTracker {
 public:
  /// Totals since this process started.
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

  /// Resets the counts of model calls and subagents, which are limited per user prompt.
  void begin_prompt() {
    const std::scoped_lock lock(mutex_);
    turns_ = 0;
    agents_ = agents_at_work_;
  }

  /// Resets the counts for a request other than a prompt, unless subagents are still running.
  void begin_request() {
    const std::scoped_lock lock(mutex_);
    if (agents_at_work_ == 0) turns_ = agents_ = 0;
  }

  void set_most_turns(std::size_t most) { most_turns_ = most; }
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
  std::atomic<std::size_t> most_turns_;
  mutable std::mutex mutex_;
  Sum sum_;
  std::size_t turns_ = 0;
  std::size_t agents_ = 0;
  std::size_t agents_at_work_ = 0;
};

}  // namespace rein::agent
