#include "protocol/events.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

json::Object observed(const ToolResult& result) {
  const std::string_view text = utf8::head(result.text, limits::observed_result);
  json::Array content;
  content.emplace_back(json::Object{{"type", "text"}, {"text", text}});
  bool truncated = text.size() < result.text.size();
  std::size_t room = limits::observed_result - text.size();
  for (const Image& image : result.images) {
    if (image.data.size() > room) {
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

/// Adds an event's own fields to a frame, and returns its name.
struct Fields {
  json::Object& frame;

  void tool(std::string_view id, std::string_view name) const {
    frame["tool_id"] = id;
    frame["tool_name"] = name;
  }
  void call(const ToolCall& call) const {
    tool(call.id, call.name);
    if (auto arguments = parse_arguments(call))
      frame["tool_args"] = std::move(*arguments);
    else
      frame["tool_args_raw"] = call.arguments;
  }
  template <class Compact>
  void compaction(const Compact& e) const {
    frame["compaction_id"] = e.id;
    frame["message_count"] = e.message_count;
    frame["token_estimate"] = e.token_estimate;
  }
  const char* with_text(const char* name, std::string_view text) const {
    frame["text"] = text;
    return name;
  }

  const char* operator()(const event::SessionStart& /*e*/) const { return "session_start"; }
  const char* operator()(const event::SessionEnd& /*e*/) const {
    frame["reason"] = "shutdown";
    return "session_end";
  }
  const char* operator()(const event::UserPromptSubmit& e) const {
    json::set_if(frame, "text", e.text);
    if (e.queued) frame["queued"] = true;
    if (e.image_count > 0) frame["image_count"] = e.image_count;
    return "user_prompt_submit";
  }
  const char* operator()(const event::PromptTaken& e) const {
    return with_text("prompt_taken", e.text);
  }
  const char* operator()(const event::PromptWithdrawn& e) const {
    return with_text("prompt_withdrawn", e.prompt.text);
  }
  const char* operator()(const event::State& e) const {
    json::merge(frame, {{"model", e.model},
                        {"readiness", name_of(e.readiness)},
                        {"context_window", e.window},
                        {"context_tokens", e.context_tokens},
                        {"mode", name_of(e.mode)},
                        {"planning", e.planning},
                        {"sandbox", e.sandbox},
                        {"busy", e.busy}});
    return "state";
  }
  const char* operator()(const event::Response& e) const {
    frame["request"] = name_of(e.request.errand);
    json::set_if(frame, "error", e.error.text());
    json::Array& items = frame["items"].emplace_array();
    for (const Item& item : e.items)
      items.emplace_back(
          json::Object{{"key", item.key}, {"label", item.label}, {"detail", item.detail}});
    return with_text("request_end", e.text);
  }
  const char* operator()(const event::TurnStart& e) const {
    frame["step"] = e.step;
    return "turn_start";
  }
  const char* operator()(const event::TextDelta& e) const {
    return with_text("text_delta", e.text);
  }
  const char* operator()(const event::ReasoningDelta& e) const {
    return with_text("reasoning_delta", e.text);
  }
  const char* operator()(const event::AssistantText& e) const {
    json::set_if(frame, "text", e.text);
    return "assistant_message";
  }
  const char* operator()(const event::CallProposed& e) const {
    call(e.call);
    if (e.call.recovered) frame["recovered"] = true;
    return "tool_call";
  }
  const char* operator()(const event::UsageReport& e) const {
    frame["model"] = e.model;
    frame["input_tokens"] = e.usage.input;
    frame["output_tokens"] = e.usage.output;
    frame["cached_tokens"] = e.usage.cached;
    frame["first_token_ms"] = e.first_token.count();
    if (e.usage.cost) frame["cost"] = *e.usage.cost;
    return "usage";
  }
  const char* operator()(const event::TurnEnd& e) const {
    frame["stop"] = name_of(e.stop);
    json::set_if(frame, "error", e.error);
    return "turn_end";
  }
  const char* operator()(const event::ConfirmationRequested& e) const {
    tool(e.tool_id, e.tool_name);
    frame["tool_preview"] = e.preview;
    return "tool_confirmation_requested";
  }
  const char* operator()(const event::PermissionDecision& e) const {
    tool(e.tool_id, e.tool_name);
    frame["decision"] = name_of(e.decision);
    frame["source"] = name_of(e.source);
    frame["stage"] = "pre_execution";
    json::set_if(frame, "reason", e.reason);
    return "permission_decision";
  }
  const char* operator()(const event::ToolProgress& e) const {
    frame["tool_id"] = e.tool_id;
    return with_text("tool_progress", e.text);
  }
  const char* operator()(const event::CallEnded& e) const {
    call(e.call);
    frame["status"] = name_of(e.result->status);
    frame["executed"] = e.executed;
    frame["result"] = observed(*e.result);
    json::set_if(frame, "diff", e.diff);
    return "tool_result";
  }
  const char* operator()(const event::PreCompact& e) const {
    compaction(e);
    return "pre_compact";
  }
  const char* operator()(const event::PostCompact& e) const {
    compaction(e);
    frame["status"] = name_of(e.status);
    json::set_if(frame, "error", e.error);
    return "post_compact";
  }
  const char* operator()(const event::HookRan& e) const {
    frame["hook_event"] = e.event;
    frame["name"] = e.name;
    frame["action"] = e.action;
    frame["duration_ms"] = std::chrono::duration<double, std::milli>(e.took).count();
    return "hook";
  }
  const char* operator()(const event::Nudge& e) const {
    frame["cause"] = e.cause;
    return with_text("nudge", e.text);
  }
  const char* operator()(const event::Notice& e) const {
    frame["level"] = name_of(e.level);
    frame["message"] = e.message;
    return "notice";
  }
  const char* operator()(const event::Progress& e) const {
    frame["label"] = e.label;
    frame["done"] = e.done;
    frame["total"] = e.total;
    return "progress";
  }
  const char* operator()(const event::Ask& e) const {
    frame["ask_id"] = e.id;
    frame["kind"] = name_of(e.kind);
    frame["prompt"] = e.prompt;
    json::Array& options = frame["options"].emplace_array();
    for (const Decision option : e.options) options.emplace_back(name_of(option));
    if (e.kind == AskKind::question) options = json::strings(e.choices);
    if (e.multiple) frame["multiple"] = true;
    json::set_if(frame, "tool_id", e.tool_id);
    return "ask";
  }
  const char* operator()(const event::AskResolved& e) const {
    frame["ask_id"] = e.answer.ask_id;
    frame["by"] = e.answer.by;
    frame["decision"] = name_of(e.answer.decision);
    json::set_if(frame, "text", e.answer.text);
    return "ask_resolved";
  }
  const char* operator()(const event::RunEnd& e) const {
    frame["status"] = name_of(e.status);
    frame["text"] = e.text;
    json::set_if(frame, "error", e.why.text());
    frame["evidence"] =
        json::Object{{"tools_run", e.evidence.tools_run},
                     {"files_changed", json::strings(e.evidence.files_changed)},
                     {"failed_commands", json::strings(e.evidence.failed_commands)}};
    if (e.evidence.verified) frame["evidence"].get_object()["verified"] = *e.evidence.verified;
    return "run_end";
  }
};

}  // namespace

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

json::Object to_frame(const SessionInfo& session, const Numbered& numbered) {
  json::Object frame{{"type", "event"},
                     {"event", nullptr},
                     {"session_id", session.id},
                     {"cwd", session.cwd},
                     {"sequence", numbered.sequence}};
  const char* name = std::visit(Fields{frame}, numbered.event);
  frame["event"] = name;
  return frame;
}

}  // namespace rein
