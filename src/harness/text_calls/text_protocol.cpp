#include "harness/text_calls/text_protocol.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "harness/text_calls/text_cursor.hpp"

namespace rein::text_calls {
namespace {

using json::Object;
using json::View;

Object closed_object(Object properties) {
  json::Array required;
  for (const auto& member : properties) required.emplace_back(member.key());
  return {{"type", "object"},
          {"properties", std::move(properties)},
          {"required", std::move(required)},
          {"additionalProperties", false}};
}

/// read(path, offset?, limit?): Read a file.
std::string signature(const ToolSpec& tool) {
  const View schema(tool.parameters);
  std::vector<std::string> names;
  for (const auto& member : schema["properties"].members()) {
    const bool required =
        std::ranges::count(schema["required"].items(), json::Value(member.key())) > 0;
    names.push_back(std::string(member.key()) + (required ? "" : "?"));
  }
  return fmt::format("{}({}): {}", tool.name, join(names, ", "), tool.description);
}

AssistantMessage as_text(const AssistantMessage& reply) {
  std::vector<std::string> lines;
  lines.reserve(reply.calls.size());
  for (const ToolCall& call : reply.calls)
    lines.push_back(json::dump(
        Object{{"name", call.name}, {"arguments", parse_arguments(call).value_or(Object())}}));
  return {.text = lines.empty() ? json::dump(Object{{"answer", reply.text}}) : join(lines, "\n")};
}

UserMessage as_text(const ToolResult& result) {
  return {.text = fmt::format("Result of {}:\n{}", result.name, result.text),
          .images = result.images};
}

UserMessage as_text(const UserMessage& message) { return message; }

}  // namespace

json::Value action_schema(const std::vector<ToolSpec>& tools) {
  json::Array choices;
  for (const ToolSpec& tool : tools) {
    Object arguments = View(tool.parameters).members();
    arguments.emplace("additionalProperties", false);
    choices.emplace_back(closed_object(
        {{"name", Object{{"const", tool.name}}}, {"arguments", std::move(arguments)}}));
  }
  choices.emplace_back(closed_object({{"answer", Object{{"type", "string"}}}}));
  return Object{{"anyOf", std::move(choices)}};
}

Preamble with_tools_as_text(const Preamble& preamble) {
  Preamble text = preamble;
  text.tools.clear();
  text.system += "\n\nYour tools:";
  for (const ToolSpec& tool : preamble.tools) text.system += "\n" + signature(tool);
  text.system +=
      "\nReply with one JSON object. To use a tool: {\"name\": TOOL, \"arguments\": {...}}. "
      "Only when nothing is left to do: {\"answer\": TEXT}.";
  text.answer_schema = action_schema(preamble.tools);
  return text;
}

std::optional<std::string> answer_in(std::string_view reply) {
  TextCursor at{trim(reply)};
  const json::Value value = at.value().value_or(nullptr);
  const View answer = View(value)["answer"];
  if (!at.rest.empty() || View(value).members().size() != 1 || !answer) return std::nullopt;
  return answer.value().is_string() ? answer.string() : json::dump(answer.value());
}

const History& TextHistory::of(std::span<const MessagePtr> history) {
  if (source_.size() > history.size() ||
      !std::equal(source_.begin(), source_.end(), history.begin()))
    *this = {};
  for (const MessagePtr& message : history.subspan(source_.size())) {
    source_.push_back(message);
    Message next = std::visit([](const auto& one) { return Message(as_text(one)); }, *message);
    auto* user = std::get_if<UserMessage>(&next);
    if (const auto* last = text_.empty() ? nullptr : std::get_if<UserMessage>(text_.back().get());
        user != nullptr && last != nullptr) {
      user->text.insert(0, last->text + "\n\n");
      user->images.insert(user->images.begin(), last->images.begin(), last->images.end());
      text_.pop_back();
    }
    text_.push_back(share(std::move(next)));
  }
  return text_;
}

}  // namespace rein::text_calls
