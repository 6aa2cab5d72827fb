// OpenAI's Responses API, used without state on the server.

#include <re2/re2.h>

#include <map>

#include "models/providers/dialect.hpp"
#include "models/providers/server_errors.hpp"

namespace rein::providers {
namespace {

using json::Object;
using json::View;

class ResponsesDecoder final : public Decoder {
 public:
  ModelResult<void> take(View frame, ReplyDraft& draft) override {
    const std::string_view type = frame["type"].text();
    const View response = frame["response"];
    if (type == "response.output_text.delta" || type == "response.refusal.delta") {
      draft.add_text(frame["delta"].text());
    } else if (type == "response.reasoning_summary_text.delta" ||
               type == "response.reasoning_text.delta") {
      draft.add_reasoning(frame["delta"].text());
    } else if (type == "response.reasoning_summary_part.added" &&
               frame["summary_index"].count() > 0) {
      draft.add_reasoning("\n\n");
    } else if (type == "response.function_call_arguments.delta") {
      ++draft.activity;
      item_for(frame).arguments += frame["delta"].text();
    } else if (type == "response.output_item.added" || type == "response.output_item.done") {
      // Hidden reasoning is silent for minutes after its item opens; that is no stall.
      if (frame["item"]["type"].text() == "function_call") ++draft.activity;
      item_for(frame).value = frame["item"].value();
    } else if (type == "response.failed") {
      // Classify only the error: the rest of the response repeats the prompt, whose words could
      // match.
      if (!response["error"]) return transient("the server gave up the reply");
      return std::unexpected(stream_failure(response["error"]));
    } else if (type == "response.completed" || type == "response.incomplete") {
      take_end(response, draft);
    }
    return {};
  }

  void finish(ReplyDraft& draft) override {
    AssistantMessage& message = draft.reply.message;
    const bool streamed_text = !message.text.empty();
    json::Array native;
    for (const OutputItem& held : items_) {
      const View item(held.value);
      const std::string_view type = item["type"].text();
      if (type == "function_call") {
        const std::string whole = arguments_text(item["arguments"]);
        message.calls.push_back({.id = item["call_id"].string(),
                                 .name = item["name"].string(),
                                 .arguments = whole.empty() ? held.arguments : whole});
        native.emplace_back(Object{{"type", type}});
      } else if (type == "message") {
        std::string text;
        for (const View part : item["content"].items())
          text += part[part["text"] ? "text" : "refusal"].text();
        if (!streamed_text) draft.add_text(text);
        Object kept{{"role", "assistant"}, {"content", text}};
        json::set_if(kept, "phase", item["phase"].text());
        if (!text.empty()) native.emplace_back(std::move(kept));
      } else if (type == "reasoning" && (item["encrypted_content"] || item["content"].first())) {
        Object kept = item.members();
        kept.stable_erase("status");
        native.emplace_back(std::move(kept));
      }
    }
    const auto special = [](View item) {
      return item["phase"] || item["type"].text() == "reasoning";
    };
    if (std::ranges::any_of(native, special)) message.native = std::move(native);
  }

 private:
  struct OutputItem {
    std::string key;
    json::Value value;
    std::string arguments;
  };

  /// Items are identified by their position, or by their id if the server gives no position.
  OutputItem& item_for(View frame) {
    std::string key = frame["item"] ? frame["item"]["id"].string() : frame["item_id"].string();
    if (frame["output_index"]) key = std::to_string(frame["output_index"].count());
    const auto found = std::ranges::find(items_, key, &OutputItem::key);
    return found != items_.end() ? *found : items_.emplace_back(OutputItem{.key = std::move(key)});
  }

  void take_end(View response, ReplyDraft& draft) {
    if (!response["output"].items().empty()) {
      items_.clear();
      for (const json::Value& item : response["output"].items()) items_.push_back({.value = item});
    }
    const View counts = response["usage"];
    draft.reply.message.usage = {
        .input = counts["input_tokens"].count(),
        .output = counts["output_tokens"].count(),
        .cached = counts["input_tokens_details"]["cached_tokens"].count(),
        .cache_written = counts["input_tokens_details"]["cache_write_tokens"].count(),
        .cost = counts["cost"].number()};
    if (const View reason = response["incomplete_details"]["reason"])
      draft.reply.stop = reason.text() == "content_filter" ? StopReason::error : StopReason::length;
    draft.finished = draft.closed = true;
  }

  std::vector<OutputItem> items_;
};

class ResponsesDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::string_view route() const override { return "/responses"; }

  [[nodiscard]] Object request(const Preamble& preamble) const override {
    Object body{{"model", endpoint().model()}, {"stream", true}, {"store", false}};
    // Without server-side storage, reasoning survives a tool call only in encrypted form.
    if (!endpoint().model().starts_with("gpt-4"))
      body["include"].emplace_array().emplace_back("reasoning.encrypted_content");
    json::set_if(body, "prompt_cache_key", preamble.cache_key);
    const auto level = endpoint().thinking(preamble);
    Object reasoning;
    if (level) reasoning["effort"] = *level == Thinking::off ? "none" : name_of(*level);
    // OpenAI's reasoning models think unasked, but show a summary only on request.
    const bool thinks = level ? *level != Thinking::off
                              : RE2::PartialMatch(endpoint().model(), R"((^|/)(gpt-[5-9]|o[3-9]))");
    if (thinks && takes("reasoning.summary")) reasoning["summary"] = "auto";
    if (!reasoning.empty()) body["reasoning"] = std::move(reasoning);
    json::merge(body, endpoint().sampling(preamble));
    rename_key(body, "max_tokens", "max_output_tokens");
    if (preamble.max_output > 0) body["max_output_tokens"] = preamble.max_output;

    json::Array tools;
    for (const ToolSpec& tool : preamble.tools)
      tools.emplace_back(Object{{"type", "function"},
                                {"name", tool.name},
                                {"description", tool.description},
                                {"parameters", tool.parameters},
                                {"strict", false}});
    if (tools.empty())
      body.stable_erase("tool_choice");
    else
      body["tools"] = std::move(tools);
    if (!preamble.answer_schema.is_null()) {
      body["tool_choice"] = "none";
      const Object format{{"type", "json_schema"},
                          {"name", "answer"},
                          {"schema", preamble.answer_schema},
                          {"strict", false}};
      json::merge(body, Object{{"text", Object{{"format", format}}}});
    }
    body["instructions"] = preamble.system;
    body["input"].emplace_array();
    return body;
  }

  void encode(const UserMessage& message, bool /*follows_reply*/, json::Array& out) const override {
    out.emplace_back(Object{{"role", "user"}, {"content", content(message.text, message.images)}});
  }

  void encode(const AssistantMessage& message, json::Array& out) const override {
    const json::Array& kept = native(message).items();
    if (kept.empty() && !message.text.empty())
      out.emplace_back(Object{{"role", "assistant"}, {"content", message.text}});
    // The server rejects reasoning that is not followed by text or a call.
    if (message.text.empty() && message.calls.empty()) return;
    auto call = message.calls.begin();
    bool said = false;
    for (const View item : kept) {
      if (item["role"] && message.edited) {
        Object changed = item.members();
        changed["content"] = message.text;
        if (!std::exchange(said, true) && !message.text.empty())
          out.emplace_back(std::move(changed));
      } else if (item["type"].text() != "function_call")
        out.push_back(item.value());
      else if (call != message.calls.end())
        out.emplace_back(call_item(*call++));
    }
    while (call != message.calls.end()) out.emplace_back(call_item(*call++));
  }

  void encode(std::span<const ToolResult* const> results, json::Array& out) const override {
    for (const ToolResult* result : results)
      out.emplace_back(Object{{"type", "function_call_output"},
                              {"call_id", result->call_id},
                              {"output", content(result->text, result->images)}});
  }

  [[nodiscard]] std::unique_ptr<Decoder> decoder() const override {
    return std::make_unique<ResponsesDecoder>();
  }

 private:
  static Object call_item(const ToolCall& call) {
    return {{"type", "function_call"},
            {"call_id", call.id},
            {"name", call.name},
            {"arguments", json::dump(replayed_arguments(call))}};
  }

  [[nodiscard]] json::Value content(const std::string& text, std::span<const Image> images) const {
    if (visible(images).empty()) return json::Value(text_with(text, images));
    json::Array parts;
    parts.emplace_back(Object{{"type", "input_text"}, {"text", text}});
    for (const Image& image : images)
      parts.emplace_back(
          Object{{"type", "input_image"}, {"image_url", data_url(image)}, {"detail", "auto"}});
    return parts;
  }
};

}  // namespace

std::unique_ptr<Dialect> make_responses_dialect(const Endpoint& endpoint) {
  return std::make_unique<ResponsesDialect>(endpoint);
}

}  // namespace rein::providers
