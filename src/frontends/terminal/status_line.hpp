#pragma once

#include <optional>
#include <string>

#include "api/events.hpp"
#include "frontends/terminal/transcript_blocks.hpp"

namespace rein::terminal {

/// What the session is doing and what it has used, from its events. No I/O.
class StatusLine {
 public:
  void show(const Event& event);

  /// Adds a subagent's usage.
  void add(const Usage& usage);

  /// Sets the totals, for a client that attaches to a running session.
  void start_from(const Usage& total, std::size_t requests);

  [[nodiscard]] const event::State& state() const { return state_; }

  /// Whether a prompt or a compaction is under way.
  [[nodiscard]] bool busy() const { return state_.busy; }

  /// Whether `activity` changes with the time.
  [[nodiscard]] bool moving() const { return !doing().empty(); }

  [[nodiscard]] std::optional<Line> activity(std::size_t width) const;
  [[nodiscard]] Lines status(std::size_t width) const;

 private:
  [[nodiscard]] std::string doing() const;
  void begin(std::string step);
  void count(const event::UsageReport& report);

  event::State state_;
  std::string step_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point asked_;
  std::optional<WallTime> retry_at_;  ///< Set while the session waits to repeat a model call.
  std::size_t requests_ = 0;
  std::size_t agents_ = 0;
  Usage total_;
  Usage last_;
  std::optional<double> speed_;
};

}  // namespace rein::terminal
