#pragma once

#include <span>
#include <vector>

#include "api/call_arguments.hpp"
#include "api/events.hpp"
#include "frontends/terminal/markdown.hpp"
#include "frontends/terminal/transcript_blocks.hpp"

namespace rein::terminal {

/// The conversation as it is shown: what is finished, and what is still under way. No I/O.
class Transcript {
 public:
  explicit Transcript(bool show_hooks) : show_hooks_(show_hooks) {}

  void resize(std::size_t width) { width_ = width; }
  void add(Block block);
  void show(const Event& event);

  /// Shows one line for each call that a subagent makes.
  void show_delegated(const std::string& agent, const Event& event);

  /// Shows lines on the screen without keeping them in the transcript.
  void add_lines(Lines lines) { finish(std::move(lines), true); }
  void forget_todos() { todos_.clear(); }

  /// Shows the end of a stored conversation, and keeps the rest for `whole`.
  void replay(std::span<const Entry> entries);

  /// The lines that have become final since the last call.
  Lines take_finished() { return std::exchange(finished_, {}); }

  /// The reply and the calls under way, and the model's list of things to do.
  [[nodiscard]] Lines unfinished() const;

  /// Everything from the start, with nothing folded.
  [[nodiscard]] Lines whole() const;

 private:
  void on(const event::TextDelta& delta);
  void on(const event::ReasoningDelta& delta);
  void on(const event::ToolProgress& progress);
  void on(const event::CallEnded& ended);
  void on(const event::RunEnd& end);
  void on(const event::SubagentStop& stop);
  void end_thought();
  void end_reply();
  void add_result(ToolCall call, const ToolResult& result, std::string diff);
  void finish(Lines lines, bool starts_block);

  bool show_hooks_;
  std::size_t width_ = 80;
  std::vector<Block> blocks_;
  Lines finished_;
  bool anything_shown_ = false;

  std::string thought_;
  Clock::time_point thought_began_;
  std::string reply_;
  MarkdownStream stream_;
  bool reply_shown_ = false;
  std::vector<ToolCard> running_;
  std::vector<Todo> todos_;
};

}  // namespace rein::terminal
