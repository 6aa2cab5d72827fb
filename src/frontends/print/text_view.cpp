#include <map>

#include "api/call_arguments.hpp"
#include "base/term/ansi_text.hpp"
#include "base/text.hpp"
#include "frontends/print/event_view.hpp"

namespace rein::print {
namespace {

using term::Style;

/// Enough to see what a command is doing; the model gets more.
constexpr std::size_t most_live_lines = 40;

std::string describe(const ToolCall& call) {
  return excerpt(replace_all(trim(call.name + " " + subject_of(call)), "\n", " ⏎ "), 200);
}

using term::without_colours;

class TextView final : public EventView {
 public:
  TextView(OutputStreams screens, bool live_answer, bool show_hooks)
      : out_(screens.out),
        err_(screens.err),
        live_answer_(live_answer && out_.is_terminal()),
        show_hooks_(show_hooks) {}

  void show(const Numbered& numbered) override {
    agent_ = numbered.agent.empty() ? "" : numbered.agent + ": ";
    std::visit([this](const auto& event) { on(event); }, numbered.event);
  }

 private:
  void on(const event::SessionStart& /*start*/) {}
  void on(const event::SessionEnd& /*end*/) {}
  void on(const event::ConfirmationRequested& /*request*/) {}
  void on(const event::PromptTaken& /*taken*/) {}
  void on(const event::PromptWithdrawn& /*withdrawn*/) {}
  void on(const event::State& /*state*/) {}
  void on(const event::Ask& /*ask*/) { err_.clear_status(); }
  void on(const event::NotesCleared& /*cleared*/) {}
  void on(const event::Commands& /*commands*/) {}
  void on(const event::Retry& /*retry*/) {}  // A notice has named the wait.

  void on(const event::AskResolved& resolved) {
    const command::Answer& answer = resolved.answer;
    if (answer.by != "terminal" && answer.by != command::Answer::by_nobody)
      err_.line(fmt::format("rein: {} answered: {}", answer.by,
                            answer.text.empty() ? name_of(answer.decision) : answer.text),
                Style::dim);
  }

  void on(const event::Note& note) {
    err_.line(fmt::format("[{}] {}", note.extension, without_colours(note.message)),
              note.level == Level::info ? Style::dim : Style::warning);
  }

  void on(const event::Typed& typed) {
    if (!typed.run) err_.line(typed.text);
  }

  /// Without the full interface a panel is only shown, once.
  void on(const event::Panel& panel) {
    const std::string which = panel.open ? panel.extension + "/" + panel.id : "";
    if (std::exchange(panel_, which) == which || !panel.open) return;
    err_.line(fmt::format("[{}] {}", panel.extension, panel.title), Style::bold);
    for (const std::string& line : panel.lines) err_.line(without_colours(line));
  }

  void on(const event::SubagentStart& start) {
    err_.line(fmt::format("rein: {} starts: {}", start.id, excerpt(start.task, 100)), Style::dim);
  }

  void on(const event::SubagentStop& stop) {
    err_.line(fmt::format("rein: {} {}{}{}", stop.id, name_of(stop.status),
                          stop.error.empty() ? "" : ": ", stop.error),
              stop.status == Status::completed ? Style::dim : Style::warning);
  }
  void on(const event::UserPromptSubmit& /*prompt*/) { total_ = {}; }

  void on(const event::TurnStart& /*start*/) {
    if (err_.can_redraw()) err_.status("waiting for the model");
  }

  void on(const event::ReasoningDelta& delta) {
    if (err_.is_terminal()) err_.text(delta.text, Style::dim);
  }

  void on(const event::TextDelta& delta) {
    if (!live_answer_ && !err_.is_terminal()) return;
    if (!std::exchange(in_text_, true)) {
      err_.clear_status();
      err_.end_line();
    }
    // If stdout is redirected, the streamed text is only progress and goes to stderr.
    if (live_answer_)
      out_.text(delta.text);
    else
      err_.text(delta.text, Style::dim);
  }

  void on(const event::AssistantText& said) { said_ = said.text; }

  void on(const event::CallProposed& proposed) {
    calls_[proposed.call.id] = agent_ + describe(proposed.call);
  }

  void on(const event::UsageReport& report) { total_ += report.usage; }

  void on(const event::Response& response) {
    const bool only = response.id.token == only_command;
    if (!only && !response.id.token.empty()) return;  // Another client's response.
    if (!response.error.message.empty() && !only)
      err_.line("rein: " + response.error.text(), Style::warning);
    CommandResult result = response.result;
    const std::string note = std::exchange(result.note, {});
    // Earlier events showed a result without a view, but only on stderr, which scripts do not read.
    const bool shown = result.view == ResultView::none && !(only && !out_.is_terminal()) &&
                       !(result.tool_result && result.tool_result->status == Status::completed);
    if (const std::string text = result.as_text(); !shown && !text.empty())
      (response.prompted ? err_ : out_).line(without_colours(text));
    for (const std::string_view line : split_lines(note))
      err_.line(fmt::format("rein: {}", line), response.prompted ? Style::warning : Style::dim);
  }

  void on(const event::TurnEnd& end) {
    err_.clear_status();
    err_.end_line();
    out_.end_line();
    const std::string said = std::exchange(said_, {});
    if (!std::exchange(in_text_, false) && end.stop == StopReason::tool_use && !trim(said).empty())
      err_.line(trim(said));
  }

  void on(const event::PermissionDecision& decision) { introduce(decision.call.id); }

  void on(const event::ToolProgress& progress) {
    for (std::string_view rest = progress.text; !rest.empty() && live_lines_ < most_live_lines;) {
      const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      rest.remove_prefix(line.size());
      const std::string_view shown = line.substr(0, 400 - std::min<std::size_t>(live_column_, 400));
      err_.text(fmt::format("{}{}", live_column_ == 0 ? "  " : "", shown), Style::dim);
      live_column_ += line.size();
      if (!line.ends_with('\n')) return;
      err_.end_line();
      live_column_ = 0;
      if (++live_lines_ == most_live_lines) err_.line("  ...", Style::dim);
    }
    // Past the line limit, a status line shows that the command is still running.
    const auto lines = split_lines(progress.text);
    if (live_lines_ == most_live_lines && err_.can_redraw() && !lines.empty())
      err_.status("  " + excerpt(lines.back(), 200));
  }

  void on(const event::CallEnded& ended) {
    introduce(ended.call.id);
    live_lines_ = live_column_ = 0;
    err_.clear_status();
    err_.end_line();
    const ToolResult& result = *ended.result;
    if (result.status == Status::completed) return;
    // A failed command's status is on its last line; any other error is on the first.
    const auto lines = split(trim(result.text), '\n');
    const std::string_view why =
        lines.front().starts_with("Error: ") ? lines.front() : lines.back();
    // Parallel calls end after all of them were shown, so name the call again.
    const std::string which = ended.call.id == last_shown_ ? "" : describe(ended.call) + ": ";
    err_.line(fmt::format("  {}{}", which, excerpt(why, 400)), Style::warning);
  }

  void on(const event::PreCompact& start) {
    err_.line(fmt::format("rein: compacting {}, about {} tokens",
                          plural(start.message_count, "message"), start.token_estimate),
              Style::dim);
  }

  void on(const event::PostCompact& end) {
    if (end.status == Status::completed)
      err_.line(fmt::format("rein: compacted to about {} tokens", end.token_estimate), Style::dim);
    else
      err_.line(fmt::format("rein: not compacted: {}", end.error), Style::warning);
  }

  void on(const event::HookRan& hook) {
    if (!show_hooks_) return;
    const std::chrono::duration<double, std::milli> took = hook.took;
    err_.line(fmt::format("rein: hook {} {}: {} ({:.2f} ms)", hook.event, hook.name, hook.action,
                          took.count()),
              Style::dim);
  }

  void on(const event::Nudge& nudge) {
    err_.line(fmt::format("rein, to the model: {}", nudge.text), Style::warning);
  }

  void on(const event::Notice& notice) {
    err_.line(fmt::format("rein: {}", notice.message),
              notice.level == Level::info ? Style::dim : Style::warning);
  }

  void on(const event::Progress& progress) {
    constexpr std::size_t width = 20;
    const std::size_t percent = std::min<std::uint64_t>(
        100, progress.done * 100 / std::max<std::uint64_t>(progress.total, 1));
    const std::string text =
        fmt::format("[{:<{}}] {:>3}% of {}  {}", std::string(percent * width / 100, '#'), width,
                    percent, format_size(progress.total), progress.label);
    if (err_.can_redraw() && percent < 100)
      err_.status(text);
    else if (std::exchange(last_tenth_, percent / 10) != percent / 10)
      err_.line(text, Style::dim);
  }

  void on(const event::RunEnd& end) {
    if (!live_answer_ && !end.text.empty())
      out_.data(end.text.ends_with('\n') ? end.text : end.text + '\n');
    const Evidence& evidence = end.evidence;
    std::vector<std::string> parts;
    if (evidence.tools_run > 0) parts.push_back(plural(evidence.tools_run, "tool call"));
    if (!evidence.files_changed.empty())
      parts.push_back("changed " + some_of(evidence.files_changed, 5, 80));
    if (!evidence.files_removed.empty())
      parts.push_back("removed " + some_of(evidence.files_removed, 5, 80));
    if (evidence.verified)
      parts.emplace_back(*evidence.verified ? "the check passed" : "the check failed");
    if (total_.input > 0)
      parts.push_back(fmt::format(
          "{} tokens in{}, {} out", total_.input,
          total_.cached > 0 ? fmt::format(" ({} cached)", total_.cached) : "", total_.output));
    if (total_.cost) parts.push_back(fmt::format("${:.4f}", *total_.cost));
    if (!parts.empty()) err_.line("rein: " + join(parts, "; "), Style::dim);
    if (!evidence.failed_commands.empty())
      err_.line("rein: commands that failed: " + some_of(evidence.failed_commands, 5, 80),
                Style::warning);
    explain(end, err_);
  }

  void introduce(const std::string& id) {
    auto call = calls_.extract(id);
    if (!call) return;
    err_.line("> " + call.mapped(), Style::bold);
    last_shown_ = id;
  }

  term::Output& out_;
  term::Output& err_;
  bool live_answer_;
  bool show_hooks_;
  bool in_text_ = false;
  std::string agent_;  ///< The prefix for a subagent's call.
  std::string panel_;
  std::string said_;
  std::string last_shown_;
  std::map<std::string, std::string> calls_;  ///< Proposed, and not shown yet.
  std::size_t live_lines_ = 0;
  std::size_t live_column_ = 0;
  std::size_t last_tenth_ = SIZE_MAX;
  Usage total_;
};

}  // namespace

void explain(const event::RunEnd& end, term::Output& err) {
  if (end.status == RunStatus::cancelled)
    err.line("rein: interrupted", Style::warning);
  else if (end.status != RunStatus::completed)
    err.line(fmt::format("rein: {}: {}", name_of(end.status), end.why.text()), Style::error);
}

std::unique_ptr<EventView> make_text_view(OutputStreams screens, bool live_answer,
                                          bool show_hooks) {
  return std::make_unique<TextView>(screens, live_answer, show_hooks);
}

}  // namespace rein::print
