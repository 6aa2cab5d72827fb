#pragma once

#include <deque>

#include "session/ipc/prompt_deduplicator.hpp"
#include "storage/event_log.hpp"

namespace rein::ipc {

/// All that a session has announced, as lines: for a client that comes late, comes back or falls
/// behind. For one thread.
class EventHistory {
 public:
  /// `session_path` is empty if nothing may be left on disk. Its events so far end at `last`.
  EventHistory(SessionInfo session, std::string session_path, std::uint64_t last);

  struct LoggedEvent {
    std::uint64_t sequence = 0;
    std::string text;
  };

  /// Stores them, and gives their lines.
  std::vector<LoggedEvent> add(const std::deque<Numbered>& events);

  [[nodiscard]] bool on_disk() const { return on_disk_; }
  [[nodiscard]] std::uint64_t latest() const { return latest_; }

  /// Whether none of the events after that one failed to be stored.
  [[nodiscard]] bool complete(std::uint64_t after) const { return after >= lost_; }

  /// Appends the next events after `cursor`, about `bytes` of them, and moves it. Gives true when
  /// there is no more.
  bool catch_up(std::uint64_t& cursor, std::size_t bytes, std::string& out) const;

  /// The fields of the response to that command.
  [[nodiscard]] Result<json::Object> replay(json::View frame) const;

  /// The frames of the open questions, oldest first.
  [[nodiscard]] json::Array asks() const;

  /// As Prompts::find, over all the session's processes.
  std::optional<std::uint64_t> find_prompt(std::string_view command_id, std::string_view text);

 private:
  void note(const Numbered& next, const LoggedEvent& line);
  void load_prompts();

  SessionInfo session_;
  std::string session_path_;
  storage::EventLog log_;
  bool on_disk_ = false;
  std::uint64_t latest_;
  std::uint64_t lost_ = 0;

  std::deque<LoggedEvent> live_;  ///< The newest output of the reply or the calls under way.
  std::size_t live_bytes_ = 0;

  /// The events that still hold, however long ago they came: the state, an open question.
  std::vector<std::pair<std::string, std::string>> standing_;
  std::optional<PromptDeduplicator> prompts_;  ///< Read from the log when first needed.
};

/// Answers a `replay` command from a log alone.
Result<json::Object> replay_from(const storage::EventLog& log, json::View frame);

/// The events of a session that need not be running.
Result<storage::EventLog> stored_events(const std::string& session_path);

}  // namespace rein::ipc
