#pragma once

#include <map>
#include <set>

#include "api/events.hpp"
#include "api/session_store.hpp"
#include "frontends/acp/editor_connection.hpp"

namespace rein::acp {

/// Sends one session's events to the editor as `session/update` notifications. Not thread-safe.
class UpdateSender {
 public:
  UpdateSender(EditorConnection& editor, SessionInfo session, bool show_hooks)
      : editor_(editor), session_(std::move(session)), show_hooks_(show_hooks) {}

  void tell(const Numbered& next);
  void replay(const std::vector<Entry>& entries);

  /// Markdown from rein itself, in a paragraph of its own.
  void say(std::string_view markdown);

  /// Thread-safe.
  void update(std::string_view kind, json::Object fields) const;

  /// Returns the card that shows `ask`: its tool call's card, or a new one that `close_card` ends.
  json::Object open_card(const event::Ask& ask);
  void close_card(const command::Answer& answer);

 private:
  void notice(Level level, std::string_view text);
  void stream(std::string_view kind, std::string_view text);
  void begin_call(const std::string& id, const ToolCall& call);
  void end_call(const std::string& id, const ToolCall& call, const ToolResult& result,
                std::string_view diff);
  void show_progress(const std::string& id, std::string_view text);
  void end_run(const event::RunEnd& end);

  EditorConnection& editor_;
  SessionInfo session_;
  bool show_hooks_;
  bool streamed_ = false;       ///< Part of the current reply has been streamed.
  bool mid_paragraph_ = false;  ///< The last update was text.

  struct RunningCall {
    ToolCall call;
    std::optional<std::string> preview;  ///< Kept until the approval question is shown.
    std::string output;
  };
  std::map<std::string, RunningCall> running_;
  std::set<std::string> own_cards_;
};

}  // namespace rein::acp
