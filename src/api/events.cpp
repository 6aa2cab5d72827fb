#include "api/events.hpp"

#include <algorithm>

#include "api/wire_writer.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {

void wire::write_manual(json::Object& out, const ToolCall& call) {
  if (auto arguments = parse_arguments(call))
    out["tool_args"] = std::move(*arguments);
  else
    out["tool_args_raw"] = call.arguments;
}

void wire::write_manual(json::Object& out, const event::CallEnded& ended) {
  out["status"] = name_of(ended.result->status);
  out["result"] = observed(*ended.result);
}

void wire::write_manual(json::Object& out, const event::SubagentStart& start) {
  out["name"] = start.id;
}

void wire::write_manual(json::Object& out, const event::SubagentStop& stop) {
  out["name"] = stop.id;
}

void wire::write_manual(json::Object& out, const event::Ask& ask) {
  out["options"] = ask.kind == AskKind::question ? to_value(ask.choices) : to_value(ask.options);
}

std::string_view name_of(const Event& event) { return wire::event_names.at(event.index()); }

std::string_view ended_command(const Event& event) {
  if (const auto* end = std::get_if<event::RunEnd>(&event)) return end->command_id;
  if (const auto* taken_back = std::get_if<event::PromptWithdrawn>(&event))
    return taken_back->prompt.command_id;
  const auto* response = std::get_if<event::Response>(&event);
  return response != nullptr && !response->prompted ? response->id.command_id : std::string_view();
}

bool is_event_name(std::string_view name) {
  return std::ranges::count(wire::event_names, name) > 0;
}

json::Object to_frame(const SessionInfo& session, const Numbered& numbered) {
  json::Object frame{{"type", "event"},
                     {"event", name_of(numbered.event)},
                     {"session_id", session.id},
                     {"cwd", session.cwd},
                     {"sequence", numbered.sequence}};
  std::visit([&](const auto& event) { wire::Writer{frame}.include(event); }, numbered.event);
  json::set_if(frame, frame.contains("agent_id") ? "parent_agent_id" : "agent_id", numbered.agent);
  return frame;
}

json::Object to_json(const event::State& state) { return wire::to_object(state); }
json::Object to_json(const event::Ask& ask) { return wire::to_object(ask); }
json::Object to_json(const ToolCall& call) { return wire::to_object(call); }
json::Object to_json(const Usage& usage) { return wire::to_object(usage); }

json::Object to_json(const event::Response& response) {
  json::Object out = wire::to_object(response.result);
  if (response.prompted) out["prompted"] = true;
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
