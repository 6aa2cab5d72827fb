#include "api/events.hpp"

#include <algorithm>
#include <array>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

using json::Object;

/// In the order of `Event`.
constexpr auto event_names = std::to_array<std::string_view>({"session_start",
                                                              "session_end",
                                                              "user_prompt_submit",
                                                              "prompt_taken",
                                                              "prompt_withdrawn",
                                                              "state",
                                                              "request_end",
                                                              "turn_start",
                                                              "text_delta",
                                                              "reasoning_delta",
                                                              "assistant_message",
                                                              "tool_call",
                                                              "usage",
                                                              "turn_end",
                                                              "tool_confirmation_requested",
                                                              "permission_decision",
                                                              "tool_progress",
                                                              "tool_result",
                                                              "pre_compact",
                                                              "post_compact",
                                                              "hook",
                                                              "nudge",
                                                              "notice",
                                                              "notice",
                                                              "notes_cleared",
                                                              "panel",
                                                              "typed",
                                                              "commands",
                                                              "subagent_start",
                                                              "subagent_stop",
                                                              "progress",
                                                              "ask",
                                                              "ask_resolved",
                                                              "run_end"});
static_assert(event_names.size() == std::variant_size_v<Event>);

/// Adds an event's own fields to a frame.
struct Fields {
  Object& frame;

  void add(Object fields) const {
    for (auto& member : fields) frame[member.key()] = std::move(member.value());
  }
  void tool(const ToolCall& call) const {
    add({{"tool_id", call.id}, {"tool_name", call.name}});
    json::set_if(frame, "origin_extension", call.origin.value_or(""));
  }
  static Object prompt(const command::Prompt& prompt) {
    Object out{{"text", prompt.text}};
    if (prompt.task) out["as_task"] = true;
    json::Array images;
    for (const Image& image : prompt.images)
      images.emplace_back(Object{{"mime_type", image.mime_type}, {"data", image.data}});
    if (!images.empty()) out["images"] = std::move(images);
    return out;
  }
  template <class Sent>
  void sender(const Sent& sent) const {
    json::set_if(frame, "by", sent.by);
    json::set_if(frame, "command_id", sent.command_id);
  }
  template <class Compact>
  void compaction(const Compact& e) const {
    add({{"compaction_id", e.id},
         {"message_count", e.message_count},
         {"token_estimate", e.token_estimate}});
  }
  template <class Subagent>
  void subagent(const Subagent& e) const {
    add({{"agent_id", e.id}, {"agent_run_id", e.run_id}, {"name", e.id}});
  }
  template <class End>
  void ending(const End& e) const {
    frame["status"] = name_of(e.status);
    json::set_if(frame, "error", e.error);
  }

  void operator()(const event::SessionStart& /*e*/) const {}
  void operator()(const event::SessionEnd& e) const {
    frame["reason"] = e.switching ? "session_switch" : "shutdown";
  }
  void operator()(const event::UserPromptSubmit& e) const {
    json::set_if(frame, "text", e.text);
    if (e.queued) frame["queued"] = true;
    if (e.image_count > 0) frame["image_count"] = e.image_count;
    if (e.queued && e.steer) frame["steer"] = true;
    sender(e);
  }
  void operator()(const event::PromptTaken& e) const {
    frame["text"] = e.text;
    sender(e);
  }
  void operator()(const event::PromptWithdrawn& e) const {
    add(prompt(e.prompt));
    sender(e.prompt);
  }
  void operator()(const event::State& e) const { add(to_json(e)); }
  void operator()(const event::Response& e) const {
    frame["request"] = e.id.name;
    add(to_json(e));
    json::set_if(frame, "error", e.error.text());
    sender(e.id);
    if (e.result.undone) frame["undone"] = prompt(*e.result.undone);
  }
  void operator()(const event::TurnStart& e) const { frame["step"] = e.step; }
  void operator()(const event::TextDelta& e) const { frame["text"] = e.text; }
  void operator()(const event::ReasoningDelta& e) const { frame["text"] = e.text; }
  void operator()(const event::AssistantText& e) const { json::set_if(frame, "text", e.text); }
  void operator()(const event::CallProposed& e) const {
    add(to_json(e.call));
    if (e.call.recovered) frame["recovered"] = true;
  }
  void operator()(const event::UsageReport& e) const {
    frame["model"] = e.model;
    add(to_json(e.usage));
    frame["first_token_ms"] = e.first_token.count();
  }
  void operator()(const event::TurnEnd& e) const {
    frame["stop"] = name_of(e.stop);
    json::set_if(frame, "error", e.error);
  }
  void operator()(const event::ConfirmationRequested& e) const {
    tool(e.call);
    frame["tool_preview"] = e.preview;
  }
  void operator()(const event::PermissionDecision& e) const {
    tool(e.call);
    add({{"decision", name_of(e.decision)},
         {"source", name_of(e.source)},
         {"stage", e.under_way ? "tool_execution" : "pre_execution"}});
    json::set_if(frame, "reason", e.reason);
  }
  void operator()(const event::ToolProgress& e) const {
    add({{"tool_id", e.tool_id}, {"text", e.text}});
  }
  void operator()(const event::CallEnded& e) const {
    add(to_json(e.call));
    add({{"status", name_of(e.result->status)},
         {"executed", e.executed},
         {"result", observed(*e.result)}});
    json::set_if(frame, "diff", e.diff);
  }
  void operator()(const event::PreCompact& e) const { compaction(e); }
  void operator()(const event::PostCompact& e) const {
    compaction(e);
    ending(e);
  }
  void operator()(const event::HookRan& e) const {
    add({{"hook_event", e.event},
         {"name", e.name},
         {"action", e.action},
         {"duration_ms", std::chrono::duration<double, std::milli>(e.took).count()}});
  }
  void operator()(const event::Nudge& e) const { add({{"cause", e.cause}, {"text", e.text}}); }
  void operator()(const event::Notice& e) const {
    add({{"level", name_of(e.level)}, {"message", e.message}});
  }
  void operator()(const event::Note& e) const {
    add({{"level", name_of(e.level)}, {"message", e.message}, {"extension", e.extension}});
    if (e.success) frame["success"] = true;
    if (e.lasting) frame["startup"] = true;
  }
  void operator()(const event::NotesCleared& e) const { frame["extension"] = e.extension; }
  void operator()(const event::Panel& e) const {
    add({{"extension", e.extension},
         {"panel_id", e.id},
         {"open", e.open},
         {"title", e.title},
         {"lines", json::strings(e.lines)},
         {"footer", e.footer}});
  }
  void operator()(const event::Typed& e) const { add({{"text", e.text}, {"run", e.run}}); }
  void operator()(const event::Commands& e) const { frame["items"] = to_json(e.items); }
  void operator()(const event::SubagentStart& e) const {
    subagent(e);
    frame["task"] = e.task;
    if (e.background) frame["background"] = true;
  }
  void operator()(const event::SubagentStop& e) const {
    subagent(e);
    ending(e);
    json::set_if(frame, "text", e.text);
    if (e.background) frame["background"] = true;
  }
  void operator()(const event::Progress& e) const {
    add({{"label", e.label}, {"done", e.done}, {"total", e.total}});
  }
  void operator()(const event::Ask& e) const { add(to_json(e)); }
  void operator()(const event::AskResolved& e) const {
    add({{"ask_id", e.answer.ask_id},
         {"by", e.answer.by},
         {"decision", name_of(e.answer.decision)}});
    json::set_if(frame, "text", e.answer.text);
  }
  void operator()(const event::RunEnd& e) const {
    add({{"status", name_of(e.status)}, {"text", e.text}});
    json::set_if(frame, "error", e.why.text());
    json::set_if(frame, "command_id", e.command_id);
    frame["evidence"] = Object{{"tools_run", e.evidence.tools_run},
                               {"files_changed", json::strings(e.evidence.files_changed)},
                               {"failed_commands", json::strings(e.evidence.failed_commands)}};
    if (e.evidence.verified) frame["evidence"].get_object()["verified"] = *e.evidence.verified;
  }
};

}  // namespace

std::string_view name_of(const Event& event) { return event_names.at(event.index()); }

std::string_view ended_command(const Event& event) {
  if (const auto* end = std::get_if<event::RunEnd>(&event)) return end->command_id;
  if (const auto* taken_back = std::get_if<event::PromptWithdrawn>(&event))
    return taken_back->prompt.command_id;
  const auto* response = std::get_if<event::Response>(&event);
  return response != nullptr && !response->prompted ? response->id.command_id : std::string_view();
}

bool is_event_name(std::string_view name) { return std::ranges::count(event_names, name) > 0; }

Object to_frame(const SessionInfo& session, const Numbered& numbered) {
  Object frame{{"type", "event"},
               {"event", name_of(numbered.event)},
               {"session_id", session.id},
               {"cwd", session.cwd},
               {"sequence", numbered.sequence}};
  std::visit(Fields{frame}, numbered.event);
  json::set_if(frame, frame.contains("agent_id") ? "parent_agent_id" : "agent_id", numbered.agent);
  return frame;
}

Object to_json(const event::State& state) {
  return {{"model", state.model},           {"readiness", name_of(state.readiness)},
          {"context_window", state.window}, {"context_tokens", state.context_tokens},
          {"mode", name_of(state.mode)},    {"planning", state.planning},
          {"sandbox", state.sandbox},       {"busy", state.busy},
          {"local", state.local},           {"harness", state.harness}};
}

Object to_json(const event::Ask& ask) {
  Object out{{"ask_id", ask.id}, {"kind", name_of(ask.kind)}, {"prompt", ask.prompt}};
  json::Array& options = out["options"].emplace_array();
  for (const Decision option : ask.options) options.emplace_back(name_of(option));
  if (ask.kind == AskKind::question) options = json::strings(ask.choices);
  if (ask.multiple) out["multiple"] = true;
  if (ask.guarded) out["guarded"] = true;
  json::set_if(out, "tool_id", ask.tool_id);
  json::set_if(out, "from", ask.from);
  return out;
}

Object to_json(const event::Response& response) {
  const CommandResult& result = response.result;
  Object out{
      {"view", name_of(result.view)}, {"text", result.text}, {"items", to_json(result.items)}};
  json::set_if(out, "note", result.note);
  if (!result.data.empty()) out["data"] = result.data;
  if (response.prompted) out["prompted"] = true;
  return out;
}

Object to_json(const ToolCall& call) {
  Object out;
  Fields{out}.tool(call);
  if (auto arguments = parse_arguments(call))
    out["tool_args"] = std::move(*arguments);
  else
    out["tool_args_raw"] = call.arguments;
  return out;
}

Object to_json(const Usage& usage) {
  Object out{{"input_tokens", usage.input},
             {"output_tokens", usage.output},
             {"cached_tokens", usage.cached}};
  if (usage.cost) out["cost"] = *usage.cost;
  return out;
}

json::Array to_json(const std::vector<Item>& items) {
  json::Array out;
  for (const Item& item : items) {
    Object one{{"key", item.key}, {"label", item.label}, {"detail", item.detail}};
    if (item.current) one["current"] = true;
    out.emplace_back(std::move(one));
  }
  return out;
}

json::Object observed(const ToolResult& result) {
  const std::string_view text = utf8::head(result.text, limits::observed_result);
  json::Array content;
  content.emplace_back(json::Object{{"type", "text"}, {"text", text}});
  bool truncated = text.size() < result.text.size();
  std::size_t room = limits::observed_result - text.size();
  for (const Image& image : result.images) {
    if (image.data.size() > room || content.size() == limits::observed_blocks) {
      truncated = true;
      continue;
    }
    room -= image.data.size();
    content.emplace_back(
        json::Object{{"type", "image"}, {"mime_type", image.mime_type}, {"data", image.data}});
  }
  json::Object out{{"content", std::move(content)},
                   {"is_error", result.status != Status::completed}};
  if (truncated) out["truncated"] = true;
  return out;
}

std::string event::Ask::spelled_out(std::string_view typed) const {
  const std::string numbers = replace_all(trim(typed), ",", " ");
  std::vector<std::string_view> named;
  for (const std::string_view word : split(numbers, ' ')) {
    if (word.empty()) continue;
    const std::int64_t number = parse_integer(word).value_or(0);
    if (number < 1 || number > std::ssize(choices) || (!multiple && !named.empty()))
      return std::string(trim(typed));
    named.emplace_back(choices[static_cast<std::size_t>(number - 1)]);
  }
  return join(named, "; ");
}

}  // namespace rein
