#include "frontends/terminal/transcript.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::terminal {
namespace {

constexpr std::size_t live_output = 8192;
constexpr std::size_t replayed_lines = 500;
constexpr std::size_t most_todos = 7;

TextStyle look_of(Level level) {
  if (level == Level::info) return look::quiet;
  return level == Level::warn ? look::warning : look::bad;
}

UserBlock said(std::string_view text, std::size_t images) {
  return {images == 0 ? std::string(text) : fmt::format("{}\n({})", text, plural(images, "image"))};
}

/// A long list shows the part around the first unfinished item.
Lines render_todos(std::span<const Todo> todos, std::size_t width) {
  const auto open =
      std::ranges::find_if(todos, [](const Todo& one) { return one.stage != Todo::Stage::done; });
  if (open == todos.end()) return {};
  const std::size_t count = std::min(todos.size(), most_todos);
  const auto at = static_cast<std::size_t>(open - todos.begin());
  Lines lines{Line()};
  for (const Todo& todo :
       todos.subspan(std::min(at - std::min<std::size_t>(at, 1), todos.size() - count), count)) {
    const bool done = todo.stage == Todo::Stage::done;
    const bool active = todo.stage == Todo::Stage::active;
    const TextStyle look = done ? look::quiet : active ? look::chosen : TextStyle();
    lines.push_back(Line(done     ? "[x] "
                         : active ? "[>] "
                                  : "[ ] ",
                         look)
                        .add(todo.text, look)
                        .clip(width));
  }
  if (count < todos.size())
    lines.emplace_back(fmt::format("    … {} in all", todos.size()), look::quiet);
  return lines;
}

}  // namespace

void Transcript::finish(Lines lines, bool starts_block) {
  if (lines.empty()) return;
  if (std::exchange(anything_shown_, true) && starts_block) finished_.emplace_back();
  append(finished_, std::move(lines));
}

void Transcript::add(Block block) {
  const bool joins = std::holds_alternative<NoticeBlock>(block) && !blocks_.empty() &&
                     std::holds_alternative<NoticeBlock>(blocks_.back()) && !reply_shown_;
  finish(render(block, width_, Detail::folded), !joins);
  blocks_.push_back(std::move(block));
}

void Transcript::show(const Event& event) {
  std::visit(
      Match{
          [&](const event::UserPromptSubmit& prompt) {
            if (!prompt.queued) add(said(prompt.text, prompt.image_count));
          },
          [&](const event::PromptTaken& prompt) { add(said(prompt.text, prompt.image_count)); },
          [&](const event::TurnEnd&) { end_reply(); },
          [&](const event::SessionStart&) {
            // A client that attaches may replay calls that an earlier process left unfinished.
            if (!std::exchange(running_, {}).empty())
              add(NoticeBlock{"rein ended amid a call.", look::warning});
          },
          [&](const event::CallProposed& proposed) { running_.push_back({proposed.call}); },
          [&](const event::Notice& notice) {
            add(NoticeBlock{notice.message, look_of(notice.level)});
          },
          [&](const event::Nudge& nudge) {
            add(NoticeBlock{"rein, to the model: " + nudge.text, look::aside});
          },
          [&](const event::PostCompact& end) {
            add(end.status == Status::completed
                    ? NoticeBlock{fmt::format("Compacted to about {} tokens.", end.token_estimate)}
                    : NoticeBlock{"Not compacted: " + end.error, look::warning});
          },
          [&](const event::HookRan& hook) {
            if (show_hooks_)
              add(NoticeBlock{fmt::format("hook {} {}: {}", hook.event, hook.name, hook.action)});
          },
          [&](const auto& other) {
            if constexpr (requires { this->on(other); }) on(other);
          }},
      event);
}

void Transcript::show_delegated(const std::string& agent, const Event& event) {
  if (const auto* notice = std::get_if<event::Notice>(&event))
    add(NoticeBlock{fmt::format("{}: {}", agent, notice->message), look_of(notice->level)});
  const auto* ended = std::get_if<event::CallEnded>(&event);
  if (ended == nullptr) return;
  const Status status = ended->result->status;
  const std::string how = status == Status::completed ? "" : fmt::format(" ({})", name_of(status));
  add(NoticeBlock{fmt::format("  {} › {} {}{}", agent, ended->call.name,
                              excerpt(subject_of(ended->call), term::room_in(width_, 44)), how),
                  how.empty() ? look::quiet : look::warning});
}

/// Reports only background subagents, since a foreground one has a tool card.
void Transcript::on(const event::SubagentStop& stop) {
  if (!stop.background) return;
  add(NoticeBlock{fmt::format("{} {}{}{}", stop.id, name_of(stop.status),
                              stop.error.empty() ? "" : ": ", stop.error),
                  stop.status == Status::completed ? look::accent : look::warning});
  if (!trim(stop.text).empty()) add(TextBlock{stop.text});
}

void Transcript::on(const event::ReasoningDelta& delta) {
  if (thought_.empty()) thought_began_ = Clock::now();
  thought_ += delta.text;
}

void Transcript::on(const event::TextDelta& delta) {
  end_thought();
  reply_ += delta.text;
  Lines lines = stream_.feed(delta.text, width_);
  if (!lines.empty()) finish(std::move(lines), !std::exchange(reply_shown_, true));
}

void Transcript::end_thought() {
  if (!trim(thought_).empty()) add(ReasoningBlock{std::move(thought_), since(thought_began_)});
  thought_.clear();
}

void Transcript::end_reply() {
  end_thought();
  finish(std::exchange(stream_, {}).unfinished(width_), !std::exchange(reply_shown_, false));
  if (!trim(reply_).empty()) blocks_.emplace_back(TextBlock{std::move(reply_)});
  reply_.clear();
}

void Transcript::on(const event::ToolProgress& progress) {
  for (ToolCard& card : running_)
    if (card.call.id == progress.tool_id)
      card.output = std::string(utf8::tail(card.output + progress.text, live_output));
}

void Transcript::on(const event::CallEnded& ended) {
  std::erase_if(running_, [&](const ToolCard& card) { return card.call.id == ended.call.id; });
  add_result(ended.call, *ended.result, ended.diff);
}

void Transcript::add_result(ToolCall call, const ToolResult& result, std::string diff) {
  if (call.name == "todo" && result.status == Status::completed)
    todos_ = todos_in(json::Value(parse_arguments(call).value_or(json::Object())));
  else
    add(ToolCard{std::move(call), result.status, result.text, std::move(diff)});
}

void Transcript::on(const event::RunEnd& end) {
  running_.clear();
  const Evidence& evidence = end.evidence;
  if (!evidence.files_changed.empty())
    add(NoticeBlock{fmt::format("Changed {}.", some_of(evidence.files_changed, 5, 80))});
  if (!evidence.files_removed.empty())
    add(NoticeBlock{fmt::format("Removed {}.", some_of(evidence.files_removed, 5, 80))});
  if (evidence.verified)
    add(*evidence.verified ? NoticeBlock{"The check passed.", look::good}
                           : NoticeBlock{"The check failed.", look::bad});
  if (!evidence.failed_commands.empty())
    add(NoticeBlock{"Commands that failed: " + some_of(evidence.failed_commands, 5, 80),
                    look::warning});
  // Do not repeat the user's own refusal, which the call's card already shows.
  const bool declined =
      end.status == RunStatus::blocked && end.why.message.ends_with("the user declined");
  if (end.status == RunStatus::cancelled)
    add(NoticeBlock{"Interrupted.", look::warning});
  else if (end.status != RunStatus::completed && !declined)
    add(NoticeBlock{fmt::format("{}: {}", name_of(end.status), end.why.text()),
                    end.status == RunStatus::failed ? look::bad : look::warning});
}

void Transcript::replay(std::span<const Entry> entries) {
  const std::size_t before = finished_.size();
  std::map<std::string, ToolCall> calls;
  const Match show_message{
      [&](const UserMessage& user) {
        if (user.by_user()) add(said(user.as_typed(), user.images.size()));
      },
      [&](const AssistantMessage& reply) {
        if (!trim(reply.reasoning).empty()) add(ReasoningBlock{reply.reasoning});
        if (!trim(reply.text).empty()) add(TextBlock{reply.text});
        for (const ToolCall& call : reply.calls) calls[call.id] = call;
      },
      [&](const ToolResult& result) { add_result(std::move(calls[result.call_id]), result, {}); }};
  for (const Entry& entry : entries) {
    if (const auto* message = std::get_if<MessagePtr>(&entry)) std::visit(show_message, **message);
    if (std::holds_alternative<Cleared>(entry))
      add(NoticeBlock{"The conversation started afresh here."});
  }
  if (finished_.size() <= before + replayed_lines) return;
  const auto first = finished_.begin() + static_cast<long>(before);
  *first = Line("… ctrl+o shows what came before", look::quiet);
  finished_.erase(first + 1, finished_.end() - replayed_lines);
}

Lines Transcript::unfinished() const {
  Lines lines;
  if (const std::string_view thought = trim(utf8::tail(thought_, 8 * width_)); !thought.empty()) {
    const Lines all = hanging(Line("  "), replace_all(thought, "\n", " "), look::aside, width_);
    lines = {Line(), Line("▸ Thinking", look::aside)};
    lines.insert(lines.end(), all.end() - std::min<long>(std::ssize(all), 2), all.end());
  }
  const Lines reply = stream_.unfinished(width_);
  if (!reply.empty() && !reply_shown_) lines.emplace_back();
  for (const Line& line : reply) append(lines, line.wrap(width_, Line::Break::anywhere));
  for (const ToolCard& card : running_) {
    lines.emplace_back();
    append(lines, render_card(card, width_, Detail::folded));
  }
  append(lines, render_todos(todos_, width_));
  return lines;
}

Lines Transcript::whole() const {
  Lines lines;
  const auto put = [&](const Block& block) {
    for (const Line& line : render(block, width_, Detail::whole))
      append(lines, line.wrap(width_, Line::Break::anywhere));
    lines.emplace_back();
  };
  std::ranges::for_each(blocks_, put);
  if (!thought_.empty()) put(ReasoningBlock{thought_});
  if (!reply_.empty()) put(TextBlock{reply_});
  std::ranges::for_each(running_, put);
  return lines;
}

}  // namespace rein::terminal
