#pragma once

#include "api/session_port.hpp"

namespace rein::ipc {

/// What a listing shows of a running session. No I/O.
class SessionSummary {
 public:
  SessionSummary(std::string_view title, const Usage& used_earlier);

  /// Returns whether the event may have changed the summary.
  bool see(const Numbered& next);

  /// `asks` are the frames of the open questions.
  [[nodiscard]] json::Object describe(const Overview& now, json::Array asks) const;

  /// Whether nothing runs, waits or has failed.
  [[nodiscard]] bool is_idle(const Overview& now) const;

  [[nodiscard]] const std::optional<event::State>& state() const { return state_; }

 private:
  std::string title_;
  Usage used_earlier_;
  std::optional<event::State> state_;
  std::optional<RunStatus> last_run_;
  std::string last_error_;
  WallTime updated_ = std::chrono::system_clock::now();
};

/// Extracts the summary from a response or a `summary` frame.
json::Object summary_in(json::View frame);

/// The listing order: sessions that wait for the user first, and then the most recent.
bool comes_first(json::View a, json::View b);

}  // namespace rein::ipc
