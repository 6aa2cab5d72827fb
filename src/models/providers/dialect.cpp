#include "models/providers/dialect.hpp"

namespace rein::providers {

void ReplyDraft::add_text(std::string_view text) {
  if (text.empty()) return;
  ++activity;
  reply.message.text += text;
  sink(DeltaKind::text, text);
}

void ReplyDraft::add_reasoning(std::string_view text) {
  if (text.empty()) return;
  ++activity;
  reply.message.reasoning += text;
  sink(DeltaKind::reasoning, text);
}

json::Object Dialect::accepted_request(const Preamble& preamble) const {
  json::Object body = request(preamble);
  for (const std::string& field : endpoint_.refused_fields) body.stable_erase(field);
  return body;
}

json::View Dialect::native(const AssistantMessage& message) const {
  const auto& stale = endpoint_.stale_reasoning;
  if (message.model != endpoint_.info.id()) return {};
  if (!stale.empty() && stale.contains(reasoning_key(message))) return {};
  return message.native;
}

std::string Dialect::text_with(const std::string& text, std::span<const Image> images) const {
  if (images.empty() || endpoint_.info.vision) return text;
  return text + "\n[The image is left out: this model cannot see images.]";
}

std::span<const Image> Dialect::visible(std::span<const Image> images) const {
  return endpoint_.info.vision ? images : std::span<const Image>();
}

std::optional<UserMessage> Dialect::images_of(std::span<const ToolResult* const> results) const {
  UserMessage carrier{.text = "The images from the tool results above:"};
  for (const ToolResult* result : results)
    for (const Image& image : visible(result->images)) carrier.images.push_back(image);
  if (carrier.images.empty()) return std::nullopt;
  return carrier;
}

std::unique_ptr<Dialect> make_dialect(const Endpoint& endpoint) {
  switch (endpoint.uses_responses == true ? Api::responses : endpoint.preset->api) {
    case Api::chat:
      return make_chat_dialect(endpoint);
    case Api::responses:
      return make_responses_dialect(endpoint);
    case Api::anthropic:
      return make_anthropic_dialect(endpoint);
    case Api::ollama:
      return make_ollama_dialect(endpoint);
  }
  std::unreachable();
}

json::Object replayed_arguments(const ToolCall& call) {
  return parse_arguments(call).value_or(json::Object());
}

std::string arguments_text(json::View arguments) {
  if (!arguments || arguments.value().is_string()) return arguments.string();
  return json::dump(arguments.value());
}

std::string data_url(const Image& image) {
  return fmt::format("data:{};base64,{}", image.mime_type, image.data);
}

json::Array function_tools(const std::vector<ToolSpec>& tools) {
  json::Array out;
  for (const ToolSpec& tool : tools)
    out.emplace_back(json::Object{{"type", "function"},
                                  {"function", json::Object{{"name", tool.name},
                                                            {"description", tool.description},
                                                            {"parameters", tool.parameters}}}});
  return out;
}

void rename_key(json::Object& object, std::string_view from, std::string_view to) {
  const json::Value* value = object.if_contains(from);
  if (value == nullptr) return;
  object.emplace(to, json::Value(*value));
  object.stable_erase(from);
}

}  // namespace rein::providers
