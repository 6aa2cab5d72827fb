// Anthropic's Messages API.

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "models/providers/dialect.hpp"

namespace rein::providers {
namespace {

using json::Object;
using json::View;

class AnthropicDecoder final : public Decoder {
 public:
  ModelResult<void> take(View frame, ReplyDraft& draft) override {
    const std::string_view type = frame["type"].text();
    if (type == "message_start") {
      take_usage(frame["message"]["usage"], draft.reply.message.usage);
    } else if (type == "content_block_start") {
      const View block = frame["content_block"];
      blocks_[frame["index"].count()] = {.value = block.members()};
      draft.add_text(block["text"].text());
      draft.add_reasoning(block["thinking"].text());
      if (block["type"].text() == "tool_use") ++draft.activity;
    } else if (type == "content_block_delta") {
      take_delta(frame["delta"], blocks_[frame["index"].count()], draft);
    } else if (type == "message_delta") {
      take_usage(frame["usage"], draft.reply.message.usage);
      const std::string_view reason = frame["delta"]["stop_reason"].text();
      if (reason == "max_tokens" || reason == "model_context_window_exceeded")
        draft.reply.stop = StopReason::length;
      if (reason == "refusal") take_refusal(frame["delta"]["stop_details"], draft.reply);
      if (reason == "schema_enforcement_failed")
        draft.reply.malformed = "the reply did not match its schema";
      draft.finished = draft.finished || !reason.empty();
    } else if (type == "message_stop") {
      draft.closed = true;
    }
    return {};
  }

  void finish(ReplyDraft& draft) override {
    json::Array native;
    bool thought = false;
    for (auto& [index, block] : blocks_) {
      const View view(block.value);
      const std::string_view type = view["type"].text();
      if (type == "tool_use") {
        const bool came_whole = block.input.empty() && !view["input"].members().empty();
        draft.reply.message.calls.push_back(
            {.id = view["id"].string(),
             .name = view["name"].string(),
             .arguments = came_whole ? json::dump(view["input"].value()) : block.input});
        native.emplace_back(Object{{"type", type}});
      } else if (type == "redacted_thinking" || !view["signature"].text().empty()) {
        thought = true;
        native.push_back(block.value);
      } else if (!trim(view["text"].text()).empty()) {
        native.emplace_back(Object{{"type", "text"}, {"text", view["text"].text()}});
      }
    }
    if (thought) draft.reply.message.native = std::move(native);
  }

 private:
  struct ContentBlock {
    json::Value value = Object();
    std::string input;

    void append(const char* key, std::string_view text) {
      json::Value& field = value.get_object()[key];
      (field.is_string() ? field.get_string() : field.emplace_string()).append(text);
    }
  };

  static void take_refusal(View details, Reply& reply) {
    reply.stop = StopReason::error;
    reply.refusal =
        excerpt(details[details["explanation"] ? "explanation" : "category"].text(), 600);
  }

  static void take_delta(View delta, ContentBlock& block, ReplyDraft& draft) {
    const std::string_view type = delta["type"].text();
    ++draft.activity;
    if (type == "text_delta") {
      block.append("text", delta["text"].text());
      draft.add_text(delta["text"].text());
    } else if (type == "thinking_delta") {
      block.append("thinking", delta["thinking"].text());
      draft.add_reasoning(delta["thinking"].text());
    } else if (type == "signature_delta") {
      block.append("signature", delta["signature"].text());
    } else if (type == "input_json_delta") {
      block.input += delta["partial_json"].text();
    }
  }

  /// Counts are running totals, and `input_tokens` excludes cache reads and writes.
  void take_usage(View counts, Usage& usage) {
    fresh_input_ = counts["input_tokens"].count(fresh_input_);
    usage.cached = counts["cache_read_input_tokens"].count(usage.cached);
    usage.cache_written = counts["cache_creation_input_tokens"].count(usage.cache_written);
    usage.input = fresh_input_ + usage.cached + usage.cache_written;
    usage.output = counts["output_tokens"].count(usage.output);
  }

  std::map<std::size_t, ContentBlock> blocks_;
  std::size_t fresh_input_ = 0;
};

/// Replaces the characters that Anthropic rejects in call ids from other providers.
std::string plain_id(std::string id) {
  std::ranges::replace_if(
      id, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return id;
}

Object text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

class AnthropicDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::string_view route() const override { return "/v1/messages"; }

  [[nodiscard]] Object request(const Preamble& preamble) const override {
    Object sampling = endpoint().sampling(preamble);
    rename_key(sampling, "stop", "stop_sequences");
    std::size_t most = std::min(longest_reply(), endpoint().info.window / 4);
    if (const json::Value* chosen = sampling.if_contains("max_tokens"))
      most = View(*chosen).count(most);
    if (preamble.max_output > 0) most = std::min(most, preamble.max_output);

    // A top-level cache marker tracks the end of the history, so old messages never change.
    const Object cache{{"type", "ephemeral"}};
    Object body{{"model", endpoint().model()}, {"stream", true}, {"cache_control", cache}};
    if (const auto level = endpoint().thinking(preamble))
      ask_to_think(*level, most, body);
    else if (volunteers_summaries(preamble))
      body["thinking"] = shown_thinking();
    if (const json::Value* parallel = sampling.if_contains("parallel_tool_calls"))
      body["tool_choice"] =
          Object{{"type", "auto"}, {"disable_parallel_tool_use", !View(*parallel).is_true()}};
    sampling.stable_erase("parallel_tool_calls");
    json::merge(body, sampling);
    body["max_tokens"] = most;

    json::Array tools;
    for (const ToolSpec& tool : preamble.tools) {
      Object spec{{"name", tool.name},
                  {"description", tool.description},
                  {"input_schema", tool.parameters}};
      // Otherwise a long argument is held back, and the silence trips the watchdog.
      if (takes("eager_input_streaming")) spec["eager_input_streaming"] = true;
      tools.emplace_back(std::move(spec));
    }
    if (!preamble.answer_schema.is_null()) {
      body["tool_choice"] = Object{{"type", "none"}};
      const Object format{{"type", "json_schema"}, {"schema", preamble.answer_schema}};
      json::merge(body, Object{{"output_config", Object{{"format", format}}}});
    }
    if (tools.empty())
      body.stable_erase("tool_choice");
    else
      body["tools"] = std::move(tools);
    Object system = text_block(preamble.system);
    system["cache_control"] = cache;
    body["system"].emplace_array().emplace_back(std::move(system));
    body["messages"].emplace_array();
    return body;
  }

  void encode(const UserMessage& message, bool /*follows_reply*/, json::Array& out) const override {
    out.emplace_back(Object{{"role", "user"}, {"content", content(message.text, message.images)}});
  }

  void encode(const AssistantMessage& message, json::Array& out) const override {
    json::Array blocks;
    auto call = message.calls.begin();
    bool said = false;
    for (const View block : native(message).items()) {
      if (block["type"].text() == "text" && message.edited) {
        if (!std::exchange(said, true) && !trim(message.text).empty())
          blocks.emplace_back(text_block(message.text));
      } else if (block["type"].text() != "tool_use")
        blocks.push_back(block.value());
      else if (call != message.calls.end())
        blocks.emplace_back(call_block(*call++));
    }
    const bool has_text = !trim(message.text).empty();
    if (blocks.empty() && has_text) blocks.emplace_back(text_block(message.text));
    while (call != message.calls.end()) blocks.emplace_back(call_block(*call++));
    if (!has_text && message.calls.empty()) blocks.emplace_back(text_block("(no reply)"));
    out.emplace_back(Object{{"role", "assistant"}, {"content", std::move(blocks)}});
  }

  void encode(std::span<const ToolResult* const> results, json::Array& out) const override {
    json::Array blocks;
    std::vector<const ToolResult*> failed;
    for (const ToolResult* result : results) {
      Object block{{"type", "tool_result"}, {"tool_use_id", plain_id(result->call_id)}};
      if (result->status == Status::completed) {
        block["content"] = content(result->text, result->images);
      } else {
        // An error may hold only text, and must hold some. Its images follow the results.
        block["content"] =
            text_with(trim(result->text).empty() ? "(no output)" : result->text, result->images);
        block["is_error"] = true;
        failed.push_back(result);
      }
      blocks.emplace_back(std::move(block));
    }
    if (const auto carrier = images_of(failed)) {
      const json::Value more = content(carrier->text, carrier->images);
      for (const json::Value& block : View(more).items()) blocks.push_back(block);
    }
    out.emplace_back(Object{{"role", "user"}, {"content", std::move(blocks)}});
  }

  [[nodiscard]] std::unique_ptr<Decoder> decoder() const override {
    return std::make_unique<AnthropicDecoder>();
  }

  /// Claude 5 and later think by default, and hide their thinking unless asked for a summary.
  [[nodiscard]] bool volunteers_summaries(const Preamble& preamble) const override {
    return !endpoint().thinking(preamble) && endpoint().adaptive_thinking != false &&
           !endpoint().settings.sampling.contains("thinking") &&
           RE2::PartialMatch(endpoint().model(), R"(claude-[a-z]+-([5-9]|\d\d)\b)");
  }

 private:
  /// Returns the model's limit on a reply's tokens: as the server told it, or else by the name.
  [[nodiscard]] std::size_t longest_reply() const {
    if (endpoint().max_output > 0) return endpoint().max_output;
    const bool writes_long = RE2::PartialMatch(
        endpoint().model(), R"(claude-(opus-4-[6-9]|(opus|sonnet|fable)-([5-9]|\d\d))\b)");
    return writes_long ? 128'000 : 32'000;
  }

  static Object shown_thinking() { return {{"type", "adaptive"}, {"display", "summarized"}}; }

  /// Claude 4.6 and later take an effort level, and the newest reject a token budget. Older models
  /// take only a budget.
  void ask_to_think(Thinking level, std::size_t max_tokens, Object& body) const {
    constexpr std::size_t least_budget = 1024;
    const bool adaptive = endpoint().adaptive_thinking.value_or(
        RE2::PartialMatch(endpoint().model(), R"(claude-[a-z]+-(4-[6-9]|[5-9]|\d\d)\b)"));
    if (level == Thinking::off) {
      const bool own_word = endpoint().model().contains("claude-sonnet-5-5");
      body["thinking"] = Object{{"type", own_word ? "between_tools" : "disabled"}};
    } else if (adaptive) {
      body["thinking"] = shown_thinking();
      body["output_config"] = Object{{"effort", name_of(std::max(level, Thinking::low))}};
    } else if (max_tokens > least_budget) {
      const std::size_t wanted = least_budget << (static_cast<unsigned>(level) - 1);
      const std::size_t budget = std::max(least_budget, std::min(wanted, max_tokens * 3 / 4));
      body["thinking"] = Object{{"type", "enabled"}, {"budget_tokens", budget}};
    }
  }

  static Object call_block(const ToolCall& call) {
    return {{"type", "tool_use"},
            {"id", plain_id(call.id)},
            {"name", call.name},
            {"input", replayed_arguments(call)}};
  }

  [[nodiscard]] json::Value content(const std::string& text, std::span<const Image> images) const {
    if (visible(images).empty()) return json::Value(text_with(text, images));
    json::Array blocks;
    for (const Image& image : images)
      blocks.emplace_back(Object{
          {"type", "image"},
          {"source",
           Object{{"type", "base64"}, {"media_type", image.mime_type}, {"data", image.data}}}});
    if (!text.empty()) blocks.emplace_back(text_block(text));
    return blocks;
  }
};

}  // namespace

std::unique_ptr<Dialect> make_anthropic_dialect(const Endpoint& endpoint) {
  return std::make_unique<AnthropicDialect>(endpoint);
}

}  // namespace rein::providers
