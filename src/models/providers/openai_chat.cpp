// OpenAI's chat completions API, including the quirks of the many servers that imitate it.

#include <algorithm>

#include "base/random_id.hpp"
#include "base/text.hpp"
#include "models/providers/call_assembler.hpp"
#include "models/providers/dialect.hpp"
#include "models/providers/plain_schema.hpp"
#include "models/providers/server_errors.hpp"

namespace rein::providers {
namespace {

using json::Object;
using json::View;

class ChatDecoder final : public Decoder {
 public:
  ModelResult<void> take(View frame, ReplyDraft& draft) override {
    take_usage(frame, draft.reply.message.usage);
    const View choice = frame["choices"].first();
    if (choice["error"]) return std::unexpected(stream_failure(choice));
    if (frame["x_groq"]["error"]) return std::unexpected(stream_failure(frame["x_groq"]));
    // A server that ignores `stream` sends one whole message.
    const View delta = choice[choice["delta"] ? "delta" : "message"];
    take_reasoning(delta, draft);
    take_content(delta["content"], draft);
    draft.add_text(delta["refusal"].text());
    for (const View fragment : delta["tool_calls"].items()) {
      ++draft.activity;
      calls_.add(fragment);
    }
    const std::string_view reason = choice["finish_reason"].text();
    if (!reason.empty() && is_among(reason, "error abort aborted insufficient_system_resource"))
      return transient(fmt::format("the server gave up the reply ({})", reason));
    if (reason == "length" || reason == "model_length") draft.reply.stop = StopReason::length;
    // Gemini appends its own reason, as in "function_call_filter: MALFORMED_FUNCTION_CALL".
    if (reason.starts_with("content_filter")) {
      draft.reply.stop = StopReason::error;
      draft.reply.refusal = excerpt(reason, 100);
    }
    if (lower(reason).contains("malformed_function_call"))
      draft.reply.malformed = "the server could not read the tool call";
    draft.finished = draft.finished || !reason.empty();
    return {};
  }

  void finish(ReplyDraft& draft) override {
    draft.reply.message.calls = calls_.take();
    Object native;
    json::set_if(native, "field", reasoning_field_);
    if (!details_.empty()) native["reasoning_details"] = std::move(details_);
    if (thinking_chunk_) native["thinking_chunk"] = std::move(*thinking_chunk_);
    if (!native.empty()) draft.reply.message.native = std::move(native);
  }

 private:
  static void take_usage(View frame, Usage& usage) {
    if (const View timings = frame["timings"]; timings && usage.input == 0) {
      usage.cached = timings["cache_n"].count();
      usage.input = usage.cached + timings["prompt_n"].count();
      usage.output = timings["predicted_n"].count();
    }
    const View counts = frame["usage"] ? frame["usage"] : frame["x_groq"]["usage"];
    if (!counts) return;
    const View details = counts["prompt_tokens_details"];
    usage.input = counts["prompt_tokens"].count(usage.input);
    usage.output = counts["completion_tokens"].count(usage.output);
    // Gemini bills its reasoning, but counts it only in the total.
    if (const auto total = counts["total_tokens"].count(); total > usage.input + usage.output)
      usage.output = total - usage.input;
    usage.cached =
        details["cached_tokens"].count(counts["prompt_cache_hit_tokens"].count(usage.cached));
    usage.cache_written = details["cache_write_tokens"].count();
    usage.cost = counts["cost"].number();
  }

  void take_reasoning(View delta, ReplyDraft& draft) {
    for (const char* field : {"reasoning_content", "reasoning"}) {
      if (delta[field].text().empty()) continue;
      if (reasoning_field_.empty()) reasoning_field_ = field;
      draft.add_reasoning(delta[field].text());
      break;  // Some servers send the same text under both names.
    }
    for (const View detail : delta["reasoning_details"].items()) take_detail(detail);
  }

  /// OpenRouter streams signed reasoning in pieces, and wants it back whole.
  void take_detail(View piece) {
    const View last = details_.empty() ? View() : View(details_.back());
    if (!last || piece["data"] || last["type"].text() != piece["type"].text() ||
        last["index"].count() != piece["index"].count()) {
      details_.emplace_back(piece.members());
      return;
    }
    Object& whole = details_.back().get_object();
    for (const auto& [key, value] : piece.members()) {
      if ((key == "text" || key == "summary") && whole[key].is_string())
        whole[key].get_string().append(View(value).text());
      else if (!value.is_null())
        whole[key] = value;
    }
  }

  void take_content(View content, ReplyDraft& draft) {
    draft.add_text(content.text());
    for (const View part : content.items()) {
      draft.add_text(part["text"] ? part["text"].text() : part.text());
      draft.add_reasoning(part["thinking"].text());
      for (const View thought : part["thinking"].items())
        draft.add_reasoning(thought["text"].text());
      if (!part["thinking"].value().is_array()) continue;
      if (!thinking_chunk_) thinking_chunk_ = Object{{"type", "thinking"}};
      json::set_if(*thinking_chunk_, "signature", part["signature"].text());
    }
  }

  CallAssembler calls_;
  std::string reasoning_field_;
  json::Array details_;
  std::optional<Object> thinking_chunk_;  ///< Mistral's, without its text.
};

class ChatDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::string_view route() const override { return "/chat/completions"; }

  [[nodiscard]] Object request(const Preamble& preamble) const override {
    const Preset& preset = *endpoint().preset;
    const bool openai = endpoint().official() && preset.openai_fields;
    Object body{{"model", endpoint().model()}, {"stream", true}};
    if (preset.usage_option) body["stream_options"] = Object{{"include_usage", true}};
    if (openai || preset.cache_key) json::set_if(body, "prompt_cache_key", preamble.cache_key);
    if (const std::string& model = endpoint().model();
        preset.claude_cache_control &&
        (model.starts_with("anthropic/") || model.starts_with("~anthropic/")))
      body["cache_control"] = Object{{"type", "ephemeral"}};
    if (const auto level = endpoint().thinking(preamble)) ask_to_think(*level, body);
    if (!preset.hosted()) body["parallel_tool_calls"] = true;
    json::merge(body, endpoint().sampling(preamble));
    if (preamble.max_output > 0) body["max_tokens"] = preamble.max_output;
    if (!preamble.stop.empty()) body["stop"] = json::Array{preamble.stop};
    if (openai || preset.cloud == Cloud::azure)
      rename_key(body, "max_tokens", "max_completion_tokens");

    if (!preamble.answer_schema.is_null())
      body["response_format"] =
          Object{{"type", "json_schema"},
                 {"json_schema", Object{{"name", "answer"}, {"schema", preamble.answer_schema}}}};
    if (preamble.sends_tools()) body["tools"] = tools(preamble.tools);
    if (!body.contains("tools"))
      for (const char* key : {"parallel_tool_calls", "tool_choice"}) body.stable_erase(key);
    body["messages"].emplace_array().emplace_back(
        Object{{"role", "system"}, {"content", preamble.system}});
    return body;
  }

  void encode(const UserMessage& message, bool follows_reply, json::Array& out) const override {
    if (!follows_reply && (endpoint().preset->strict_turns || endpoint().strict_turns))
      out.emplace_back(Object{{"role", "assistant"}, {"content", "(paused)"}});
    json::Value content(text_with(message.text, message.images));
    if (!visible(message.images).empty()) {
      json::Array& parts = content.emplace_array();
      parts.emplace_back(Object{{"type", "text"}, {"text", message.text}});
      for (const Image& image : message.images)
        parts.emplace_back(
            Object{{"type", "image_url"}, {"image_url", Object{{"url", data_url(image)}}}});
    }
    out.emplace_back(Object{{"role", "user"}, {"content", std::move(content)}});
  }

  void encode(const AssistantMessage& message, json::Array& out) const override {
    const bool empty = message.text.empty() && message.calls.empty();
    Object encoded{{"role", "assistant"}, {"content", empty ? "(no reply)" : message.text}};
    // DeepSeek requires the field even if there was no reasoning, or another model wrote it.
    if (endpoint().preset->thinking == ThinkingStyle::deepseek) encoded["reasoning_content"] = "";
    if (const View field = native(message)["field"]) encoded[field.text()] = message.reasoning;
    if (const View details = native(message)["reasoning_details"])
      encoded["reasoning_details"] = details.value();
    if (const View chunk = native(message)["thinking_chunk"])
      encoded["content"] = with_thinking(chunk.members(), message);
    json::Array calls;
    for (const ToolCall& call : message.calls) {
      const bool as_written = !call.arguments.empty() && parse_arguments(call).has_value();
      Object item{{"id", sent_id(call.id)},
                  {"type", "function"},
                  {"function",
                   Object{{"name", call.name}, {"arguments", as_written ? call.arguments : "{}"}}}};
      if (!call.native.is_null() && message.model == endpoint().info.id())
        item["extra_content"] = call.native;
      else if (calls.empty() && wants_signatures())
        item["extra_content"] =
            Object{{"google", Object{{"thought_signature", "skip_thought_signature_validator"}}}};
      if (!takes("extra_content")) item.stable_erase("extra_content");
      calls.emplace_back(std::move(item));
    }
    if (!calls.empty()) encoded["tool_calls"] = std::move(calls);
    out.emplace_back(std::move(encoded));
  }

  void encode(std::span<const ToolResult* const> results, json::Array& out) const override {
    for (const ToolResult* result : results)
      out.emplace_back(Object{{"role", "tool"},
                              {"tool_call_id", sent_id(result->call_id)},
                              {"content", text_with(result->text, result->images)}});
    if (const auto images = images_of(results)) encode(*images, false, out);
  }

  [[nodiscard]] std::unique_ptr<Decoder> decoder() const override {
    return std::make_unique<ChatDecoder>();
  }

 private:
  [[nodiscard]] json::Array tools(std::vector<ToolSpec> specs) const {
    if (endpoint().plain_schemas)
      for (ToolSpec& spec : specs) spec.parameters = plain_schema(spec.parameters);
    return function_tools(specs);
  }

  /// Gemini wants a signature on a reply's first call. Google documents a placeholder for a call
  /// that another model wrote.
  [[nodiscard]] bool wants_signatures() const {
    const Preset& preset = *endpoint().preset;
    return preset.name == "gemini" ||
           (endpoint().model().contains("gemini-") && !preset.aggregator);
  }

  /// Returns a reply's content as Mistral sent it: a thinking chunk, and then the text.
  static json::Array with_thinking(Object chunk, const AssistantMessage& message) {
    chunk["thinking"].emplace_array().emplace_back(
        Object{{"type", "text"}, {"text", message.reasoning}});
    json::Array content;
    content.emplace_back(std::move(chunk));
    if (!message.text.empty())
      content.emplace_back(Object{{"type", "text"}, {"text", message.text}});
    return content;
  }

  /// Mistral accepts only ids of nine letters and digits, so other providers' ids are hashed.
  [[nodiscard]] std::string sent_id(const std::string& id) const {
    constexpr std::size_t length = 9;
    const auto plain = [](unsigned char c) { return std::isalnum(c) != 0; };
    const bool fits = id.size() == length && std::ranges::all_of(id, plain);
    if (fits || !endpoint().preset->short_call_ids) return id;
    const std::string hash = fingerprint(id);
    return hash.substr(hash.size() - length);
  }

  void ask_to_think(Thinking level, Object& body) const {
    const bool on = level != Thinking::off;
    const std::string_view effort = on ? name_of(level) : "none";
    ThinkingStyle style = endpoint().preset->thinking;
    if (style == ThinkingStyle::effort) {
      body["reasoning_effort"] = effort;
      // A server on this machine is most likely llama-server under the generic name.
      const bool is_service =
          endpoint().info.hosted || (endpoint().preset->hosted() && !endpoint().preset->generic);
      if (endpoint().info.on_this_machine && !is_service) style = ThinkingStyle::template_flag;
    }
    if (style == ThinkingStyle::template_flag) {
      Object& flags = body["chat_template_kwargs"].emplace_object();
      flags["enable_thinking"] = on;
      if (on) flags["reasoning_effort"] = effort;
    } else if (style == ThinkingStyle::openrouter) {
      body["reasoning"] = Object{{"effort", effort}};
    } else if (style == ThinkingStyle::deepseek) {
      body["thinking"] = Object{{"type", on ? "enabled" : "disabled"}};
      if (on) body["reasoning_effort"] = effort;
    }
  }
};

}  // namespace

std::unique_ptr<Dialect> make_chat_dialect(const Endpoint& endpoint) {
  return std::make_unique<ChatDialect>(endpoint);
}

}  // namespace rein::providers
