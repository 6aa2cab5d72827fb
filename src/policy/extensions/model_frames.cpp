#include "policy/extensions/model_frames.hpp"

#include "base/text.hpp"
#include "models/providers/reply_reader.hpp"

namespace rein::extensions {
namespace {

using json::Object;
using json::View;

json::Array blocks_of(std::string_view text, const std::vector<Image>& images, bool vision) {
  json::Array blocks;
  const auto add_text = [&](std::string_view one) {
    blocks.emplace_back(Object{{"type", "text"}, {"text", one}});
  };
  if (!text.empty()) add_text(text);
  for (const Image& image : images) {
    if (vision)
      blocks.emplace_back(
          Object{{"type", "image"}, {"mime_type", image.mime_type}, {"data", image.data}});
    else
      add_text("[an image, which this model cannot see]");
  }
  return blocks;
}

Object encode_reply(const AssistantMessage& reply, const ModelInfo& model) {
  Object message{{"role", "assistant"}, {"content", blocks_of(reply.text, {}, false)}};
  json::Array calls;
  for (const ToolCall& call : reply.calls)
    calls.emplace_back(Object{{"id", call.id},
                              {"name", call.name},
                              {"arguments", json::dump(parse_arguments(call).value_or(Object()))}});
  if (!calls.empty()) message["calls"] = std::move(calls);
  // Request transforms do not see these two, so they go only to the model that wrote them.
  if (reply.model != model.id() || reply.edited) return message;
  json::set_if(message, "reasoning", reply.reasoning);
  if (!reply.native.is_null()) message["native"] = reply.native;
  return message;
}

Object encode_message(const Message& message, const ModelInfo& model) {
  return std::visit(
      Match{[&](const UserMessage& user) {
              return Object{{"role", "user"},
                            {"content", blocks_of(user.text, user.images, model.vision)}};
            },
            [&](const AssistantMessage& reply) { return encode_reply(reply, model); },
            [&](const ToolResult& result) {
              return Object{{"role", "tool"},
                            {"content", blocks_of(result.text, result.images, model.vision)},
                            {"call_id", result.call_id},
                            {"name", result.name},
                            {"is_error", result.status != Status::completed}};
            }},
      message);
}

ModelError failure_in(View response) {
  using Kind = ModelError::Kind;
  const std::string_view kind = response["error_kind"].text();
  const View error = response["error"];
  ModelError failure{
      .kind = kind == "transient"  ? Kind::transient
              : kind == "overflow" ? Kind::overflow
                                   : Kind::fatal,
      .error = {
          "reports: " +
          excerpt(error.value().is_string() ? error.string() : json::dump(error.value()), 1000)}};
  if (const std::size_t wait = response["retry_after_ms"].count(); wait > 0)
    failure.retry_after = from_seconds(static_cast<double>(wait) / 1000);
  return failure;
}

std::unexpected<ModelError> malformed(std::string_view why) {
  return std::unexpected(
      ModelError{.error = {fmt::format("gave a `model_response` in which {}", why)}});
}

}  // namespace

Object encode_model_request(const ModelRequest& request, const ModelInfo& model) {
  const Preamble& preamble = *request.preamble;
  json::Array messages;
  for (const MessagePtr& message : request.history)
    messages.emplace_back(encode_message(*message, model));
  json::Array tools;
  if (preamble.sends_tools())
    for (const ToolSpec& tool : preamble.tools)
      tools.emplace_back(Object{
          {"name", tool.name}, {"description", tool.description}, {"schema", tool.parameters}});
  Object frame{{"model", model.choice.model},
               {"purpose", preamble.for_compaction ? "compaction_side" : "chat"},
               {"system", preamble.system}};
  frame["messages"] = std::move(messages);
  frame["tools"] = std::move(tools);
  if (preamble.answer_schema.is_object() && !preamble.sends_tools())
    frame["answer_schema"] = preamble.answer_schema;
  if (preamble.max_output > 0) frame["max_output_tokens"] = preamble.max_output;
  json::set_if(frame, "stop_at", preamble.stop);
  return frame;
}

ModelResult<Reply> decode_model_response(View response, AssistantMessage streamed) {
  if (response["error"] && response["error"].value() != "")
    return std::unexpected(failure_in(response));
  if (response["text"] && !response["text"].value().is_string())
    return malformed("`text` is not a string");
  if (response["calls"] && !response["calls"].value().is_array())
    return malformed("`calls` is not a list");
  const std::string_view stop = response["stop"].text();
  if (response["stop"] && !is_among(stop, "end_turn tool_use length refusal"))
    return malformed("`stop` is not end_turn, tool_use, length or refusal");
  Reply reply{.message = std::move(streamed)};
  if (stop == "length") reply.stop = StopReason::length;
  if (stop == "refusal") reply.stop = StopReason::error;
  AssistantMessage& message = reply.message;
  if (!response["text"].text().empty()) message.text = response["text"].text();
  if (!response["reasoning"].text().empty()) message.reasoning = response["reasoning"].text();
  message.native = response["native"].value();
  for (const View call : response["calls"].items()) {
    const View arguments = call["arguments"];
    message.calls.push_back({call["id"].string(), call["name"].string(),
                             !arguments || arguments.value().is_string()
                                 ? arguments.string()
                                 : json::dump(arguments.value())});
  }
  message.usage = {.input = response["input_tokens"].count(),
                   .output = response["output_tokens"].count(),
                   .cached = response["cached_tokens"].count()};
  if (const auto cost = response["cost"].number(); cost >= 0) message.usage.cost = cost;
  return providers::without_cut_calls(std::move(reply));
}

}  // namespace rein::extensions
