#include "api/event_reader.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rein {
namespace {

/// In milliseconds. A later one would overflow the clock.
constexpr std::size_t latest_time = WallTime::duration::max() / Duration(1);

using json::View;

template <class Enum>
Enum choice(View name, Enum otherwise = {}) {
  return from_name<Enum>(name.text()).value_or(otherwise);
}

std::vector<std::string> texts(View list) {
  std::vector<std::string> all;
  for (const View one : list.items()) all.push_back(one.string());
  return all;
}

std::vector<Item> items_in(View f) {
  std::vector<Item> all;
  for (const View one : f["items"].items())
    all.push_back({one["key"].string(), one["label"].string(), one["detail"].string(),
                   one["current"].is_true()});
  return all;
}

ToolCall call_in(View f) {
  ToolCall call{.id = f["tool_id"].string(),
                .name = f["tool_name"].string(),
                .arguments = f["tool_args"] ? json::dump(f["tool_args"].value())
                                            : f["tool_args_raw"].string(),
                .recovered = f["recovered"].is_true()};
  if (f["origin_extension"]) call.origin = f["origin_extension"].string();
  return call;
}

/// An image that was cut to fit its frame is none.
command::Prompt prompt_in(View prompt, View f) {
  command::Prompt read{.text = prompt["text"].string(),
                       .task = prompt["as_task"].is_true(),
                       .by = prompt["by"].string(),
                       .command_id = prompt["command_id"].string()};
  for (const View image : prompt["images"].items())
    if (!f["truncated"])
      read.images.push_back({image["mime_type"].string(), image["data"].string()});
  return read;
}

Event submitted(View f) {
  return event::UserPromptSubmit{f["text"].string(),       f["queued"].is_true(),
                                 f["image_count"].count(), f["steer"].is_true(),
                                 f["by"].string(),         f["command_id"].string()};
}

Event response(View f) {
  // The event logs of rein 0.1.0 have no `view`.
  const bool changed = is_among(f["request"].text(), "undo retry redo go_to model reload");
  event::Response read{
      .id = {.command_id = f["command_id"].string(),
             .by = f["by"].string(),
             .name = f["request"].string()},
      .error = {f["error"].string()},
      .result = {choice(f["view"], changed ? ResultView::change : ResultView::none),
                 f["text"].string(), items_in(f), f["note"].string(), f["data"].members()},
      .prompted = f["prompted"].is_true()};
  if (f["undone"]) read.result.undone = prompt_in(f["undone"], f);
  return read;
}

Event decision(View f) {
  return event::PermissionDecision{call_in(f), choice(f["decision"], Approval::denied),
                                   choice<Decider>(f["source"]), f["reason"].string(),
                                   f["stage"].text() == "tool_execution"};
}

Event result(View f) {
  ToolResult read{f["tool_id"].string(), f["tool_name"].string(),
                  choice(f["status"], Status::failed)};
  for (const View block : f["result"]["content"].items()) {
    read.text += block["text"].text();
    if (block["data"]) read.images.push_back({block["mime_type"].string(), block["data"].string()});
  }
  return event::CallEnded{call_in(f), f["executed"].is_true(),
                          std::make_shared<const ToolResult>(std::move(read)), f["diff"].string()};
}

Event before_compaction(View f) {
  return event::PreCompact{f["compaction_id"].string(), f["message_count"].count(),
                           f["token_estimate"].count()};
}

Event after_compaction(View f) {
  return event::PostCompact{f["compaction_id"].string(), f["message_count"].count(),
                            f["token_estimate"].count(), choice(f["status"], Status::failed),
                            f["error"].string()};
}

Event hook(View f) {
  const std::chrono::duration<double, std::milli> took(
      std::clamp(f["duration_ms"].number().value_or(0), 0.0, 1e12));
  return event::HookRan{f["hook_event"].string(), f["name"].string(), f["action"].string(),
                        std::chrono::round<Clock::duration>(took)};
}

Event notice(View f) {
  const auto level = choice<Level>(f["level"]);
  if (!f["extension"]) return event::Notice{level, f["message"].string()};
  return event::Note{f["extension"].string(), level, f["message"].string(), f["success"].is_true(),
                     f["startup"].is_true()};
}

Event panel(View f) {
  return event::Panel{f["extension"].string(), f["panel_id"].string(), f["title"].string(),
                      texts(f["lines"]),       f["footer"].string(),   f["open"].is_true()};
}

Event subagent_stop(View f) {
  return event::SubagentStop{
      f["agent_id"].string(), f["agent_run_id"].string(), choice(f["status"], Status::failed),
      f["error"].string(),    f["text"].string(),         f["background"].is_true()};
}

Event resolved(View f) {
  return event::AskResolved{{f["ask_id"].string(), choice(f["decision"], Decision::deny),
                             f["text"].string(), f["by"].string()}};
}

Event run_end(View f) {
  const View seen = f["evidence"];
  return event::RunEnd{choice(f["status"], RunStatus::failed),
                       f["text"].string(),
                       {f["error"].string()},
                       {seen["tools_run"].count(), texts(seen["files_changed"]),
                        texts(seen["failed_commands"]), seen["verified"].boolean()},
                       f["command_id"].string()};
}

template <class Words>
Event words(View f) {
  return Words{f["text"].string()};
}

struct EventReader {
  std::string_view name;
  Event (*read)(View);
};

constexpr auto event_readers = std::to_array<EventReader>({
    {"session_start", [](View) -> Event { return event::SessionStart{}; }},
    {"session_end",
     [](View f) -> Event { return event::SessionEnd{f["reason"].text() == "session_switch"}; }},
    {"user_prompt_submit", submitted},
    {"prompt_taken",
     [](View f) -> Event {
       return event::PromptTaken{f["text"].string(), 0, f["by"].string(), f["command_id"].string()};
     }},
    {"prompt_withdrawn", [](View f) -> Event { return event::PromptWithdrawn{prompt_in(f, f)}; }},
    {"state", [](View f) -> Event { return state_in(f); }},
    {"request_end", response},
    {"turn_start", [](View f) -> Event { return event::TurnStart{f["step"].count()}; }},
    {"text_delta", words<event::TextDelta>},
    {"reasoning_delta", words<event::ReasoningDelta>},
    {"assistant_message", words<event::AssistantText>},
    {"tool_call", [](View f) -> Event { return event::CallProposed{call_in(f)}; }},
    {"usage",
     [](View f) -> Event {
       return event::UsageReport{f["model"].string(), usage_in(f),
                                 Duration(f["first_token_ms"].count())};
     }},
    {"turn_end",
     [](View f) -> Event {
       return event::TurnEnd{choice<StopReason>(f["stop"]), f["error"].string()};
     }},
    {"tool_confirmation_requested",
     [](View f) -> Event {
       return event::ConfirmationRequested{call_in(f), f["tool_preview"].string()};
     }},
    {"permission_decision", decision},
    {"tool_progress",
     [](View f) -> Event {
       return event::ToolProgress{f["tool_id"].string(), f["text"].string()};
     }},
    {"tool_result", result},
    {"pre_compact", before_compaction},
    {"post_compact", after_compaction},
    {"hook", hook},
    {"nudge",
     [](View f) -> Event { return event::Nudge{f["cause"].string(), f["text"].string()}; }},
    {"notice", notice},
    {"notes_cleared", [](View f) -> Event { return event::NotesCleared{f["extension"].string()}; }},
    {"panel", panel},
    {"typed", [](View f) -> Event { return event::Typed{f["text"].string(), f["run"].is_true()}; }},
    {"commands", [](View f) -> Event { return event::Commands{items_in(f)}; }},
    {"subagent_start",
     [](View f) -> Event {
       return event::SubagentStart{f["agent_id"].string(), f["agent_run_id"].string(),
                                   f["task"].string(), f["background"].is_true()};
     }},
    {"subagent_stop", subagent_stop},
    {"progress",
     [](View f) -> Event {
       return event::Progress{f["label"].string(), f["done"].count(), f["total"].count()};
     }},
    {"ask", [](View f) -> Event { return ask_in(f); }},
    {"ask_resolved", resolved},
    {"run_end", run_end},
});
static_assert(event_readers.size() + 1 == std::variant_size_v<Event>, "a Note is a `notice` too");

}  // namespace

std::optional<Numbered> from_frame(json::View frame) {
  const std::string_view name = frame["event"].text();
  const auto* reader = std::ranges::find(event_readers, name, &EventReader::name);
  if (reader == event_readers.end()) return std::nullopt;
  return Numbered{frame["sequence"].count(), reader->read(frame),
                  frame[name.starts_with("subagent_") ? "parent_agent_id" : "agent_id"].string(),
                  WallTime(Duration(std::min(frame["time"].count(), latest_time)))};
}

event::State state_in(json::View frame) {
  return {frame["model"].string(),         choice<Readiness>(frame["readiness"]),
          frame["local"].is_true(),        frame["context_window"].count(),
          frame["context_tokens"].count(), choice<Mode>(frame["mode"]),
          frame["planning"].is_true(),     frame["sandbox"].string(),
          frame["busy"].is_true(),         frame["harness"].string()};
}

event::Ask ask_in(json::View frame) {
  event::Ask ask{.id = frame["ask_id"].string(),
                 .prompt = frame["prompt"].string(),
                 .tool_id = frame["tool_id"].string(),
                 .kind = choice<AskKind>(frame["kind"]),
                 .multiple = frame["multiple"].is_true(),
                 .from = frame["from"].string(),
                 .agent = frame["agent_id"].string(),
                 .guarded = frame["guarded"].is_true()};
  if (ask.kind == AskKind::question) {
    ask.options = {Decision::allow, Decision::deny};
    ask.choices = texts(frame["options"]);
    return ask;
  }
  for (const View option : frame["options"].items())
    if (const auto known = from_name<Decision>(option.text())) ask.options.push_back(*known);
  return ask;
}

std::optional<event::TextDelta> MissedText::before(const Numbered& next) {
  if (!next.agent.empty()) return std::nullopt;
  if (std::holds_alternative<event::TurnStart>(next.event)) seen_.clear();
  if (const auto* delta = std::get_if<event::TextDelta>(&next.event)) seen_ += delta->text;
  const auto* whole = std::get_if<event::AssistantText>(&next.event);
  if (whole == nullptr) return std::nullopt;
  const std::string seen = std::exchange(seen_, {});
  if (trim(seen).contains(trim(whole->text))) return std::nullopt;
  return {{whole->text.starts_with(seen) ? whole->text.substr(seen.size()) : "\n\n" + whole->text}};
}

Usage usage_in(json::View frame) {
  return {.input = frame["input_tokens"].count(),
          .output = frame["output_tokens"].count(),
          .cached = frame["cached_tokens"].count(),
          .cost = frame["cost"].number()};
}

}  // namespace rein
