// Ollama's native API, which unlike its /v1 can set the window and refuse to truncate.

#include <algorithm>

#include "models/providers/dialect.hpp"

namespace rein::providers {
namespace {

using json::Object;
using json::View;

class OllamaDecoder final : public Decoder {
 public:
  ModelResult<void> take(View frame, ReplyDraft& draft) override {
    const View message = frame["message"];
    draft.add_reasoning(message["thinking"].text());
    draft.add_text(message["content"].text());
    for (const View call : message["tool_calls"].items()) {
      ++draft.activity;
      draft.reply.message.calls.push_back(
          {.id = call["id"].string(),
           .name = call["function"]["name"].string(),
           .arguments = arguments_text(call["function"]["arguments"])});
    }
    if (!frame["done"].is_true()) return {};
    draft.reply.message.usage = {.input = frame["prompt_eval_count"].count(),
                                 .output = frame["eval_count"].count(),
                                 .cached = frame["prompt_eval_cached_count"].count()};
    if (frame["done_reason"].text() == "length") draft.reply.stop = StopReason::length;
    draft.finished = draft.closed = true;
    return {};
  }
};

class OllamaDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::string_view route() const override { return "/api/chat"; }

  [[nodiscard]] Object request(const Preamble& preamble) const override {
    // By default, Ollama silently drops old messages when the window is full.
    Object body{
        {"model", endpoint().model()}, {"stream", true}, {"truncate", false}, {"shift", false}};
    if (preamble.keep_loaded) body["keep_alive"] = "30m";
    if (const auto level = endpoint().thinking(preamble); level && endpoint().can_think)
      body["think"] = think(*level);

    Object options;
    for (const auto& [key, value] : endpoint().sampling(preamble)) {
      const bool top_level = key == "keep_alive" || key == "format" || key == "think";
      if (key != "parallel_tool_calls" && key != "tool_choice")
        (top_level ? body : options)[key] = value;
    }
    rename_key(options, "max_tokens", "num_predict");
    if (preamble.max_output > 0) options["num_predict"] = preamble.max_output;
    if (preamble.temperature) options["repeat_penalty"] = 1;
    if (!preamble.stop.empty()) options["stop"] = json::Array{preamble.stop};
    options["num_ctx"] = endpoint().info.window;
    body["options"] = std::move(options);

    if (!preamble.answer_schema.is_null()) body["format"] = preamble.answer_schema;
    if (preamble.sends_tools()) body["tools"] = function_tools(preamble.tools);
    body["messages"].emplace_array().emplace_back(
        Object{{"role", "system"}, {"content", preamble.system}});
    return body;
  }

  void encode(const UserMessage& message, bool /*follows_reply*/, json::Array& out) const override {
    Object encoded{{"role", "user"}, {"content", text_with(message.text, message.images)}};
    json::Array images;
    for (const Image& image : visible(message.images)) images.emplace_back(image.data);
    if (!images.empty()) encoded["images"] = std::move(images);
    out.emplace_back(std::move(encoded));
  }

  void encode(const AssistantMessage& message, json::Array& out) const override {
    Object encoded{{"role", "assistant"}, {"content", message.text}};
    if (message.model == endpoint().info.id()) json::set_if(encoded, "thinking", message.reasoning);
    json::Array calls;
    for (const ToolCall& call : message.calls)
      calls.emplace_back(Object{
          {"id", call.id},
          {"function", Object{{"name", call.name}, {"arguments", replayed_arguments(call)}}}});
    if (!calls.empty()) encoded["tool_calls"] = std::move(calls);
    out.emplace_back(std::move(encoded));
  }

  void encode(std::span<const ToolResult* const> results, json::Array& out) const override {
    for (const ToolResult* result : results)
      out.emplace_back(Object{{"role", "tool"},
                              {"content", text_with(result->text, result->images)},
                              {"tool_name", result->name},
                              {"tool_call_id", result->call_id}});
    if (const auto images = images_of(results)) encode(*images, false, out);
  }

  [[nodiscard]] std::unique_ptr<Decoder> decoder() const override {
    return std::make_unique<OllamaDecoder>();
  }

 private:
  /// gpt-oss accepts only a level, and other models only a boolean.
  [[nodiscard]] json::Value think(Thinking level) const {
    if (!endpoint().model().contains("gpt-oss")) return level != Thinking::off;
    return json::Value(name_of(std::clamp(level, Thinking::low, Thinking::high)));
  }
};

}  // namespace

std::unique_ptr<Dialect> make_ollama_dialect(const Endpoint& endpoint) {
  return std::make_unique<OllamaDialect>(endpoint);
}

}  // namespace rein::providers
