#pragma once

#include <stop_token>

#include "api/events.hpp"

namespace rein::ipc {

/// The command line that last started a session. A resume reuses it, so that the session keeps its
/// agent file and flags.
struct LaunchRecord {
  std::string from;  ///< The folder to which the arguments' paths are relative.
  std::vector<std::string> arguments;

  /// Returns the record for a resume: with the mode and plan mode of `state`, and without one-off
  /// flags. `yolo` is kept only for a session that was detached in that mode.
  [[nodiscard]] LaunchRecord for_later(const std::optional<event::State>& state,
                                       bool detached) const;

  [[nodiscard]] Result<> save(const std::string& session_path) const;

  /// Fails with the cause `missing` if the session has none.
  static Result<LaunchRecord> load(const std::string& session_path);

  /// Starts rein with these arguments plus `more`, and returns the session's id once it listens.
  [[nodiscard]] Result<std::string> start(std::vector<std::string> more,
                                          const std::stop_token& stop) const;

  bool operator==(const LaunchRecord&) const = default;
};

}  // namespace rein::ipc
