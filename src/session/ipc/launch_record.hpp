#pragma once

#include <stop_token>

#include "api/events.hpp"

namespace rein::ipc {

/// How a session was last started. It is resumed the same way, or it would lose the agent file
/// and the flags that govern it.
struct LaunchRecord {
  std::string from;  ///< The folder to which the arguments' paths are relative.
  std::vector<std::string> arguments;

  /// What to resume it with: the mode and plan mode of `state`, and not what was for one run. Only
  /// a session that was left to itself in `yolo` gets that back.
  [[nodiscard]] LaunchRecord for_later(const std::optional<event::State>& state,
                                       bool detached) const;

  [[nodiscard]] Result<> save(const std::string& session_path) const;

  /// Fails with the cause `missing` if the session has none.
  static Result<LaunchRecord> load(const std::string& session_path);

  /// Starts a rein with these arguments and `more`, and gives its session's id once that listens.
  [[nodiscard]] Result<std::string> start(std::vector<std::string> more,
                                          const std::stop_token& stop) const;

  bool operator==(const LaunchRecord&) const = default;
};

}  // namespace rein::ipc
