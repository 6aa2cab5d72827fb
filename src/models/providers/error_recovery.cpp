#include "models/providers/error_recovery.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace rein::providers {
namespace {

struct RejectedRequest {
  ModelError& failure;
  std::string said;       ///< The error message in lower case.
  std::string parameter;  ///< The rejected parameter, which OpenAI reports outside the message.
  const ModelRequest& request;
  const Dialect& dialect;

  [[nodiscard]] bool rejects(const char* pattern) const {
    return failure.kind == ModelError::Kind::rejected &&
           RE2::PartialMatch(said + parameter, pattern);
  }
};

bool has_images(std::span<const MessagePtr> history) {
  return std::ranges::any_of(history, [](const MessagePtr& message) {
    return std::visit(Match{[](const AssistantMessage&) { return false; },
                            [](const auto& other) { return !other.images.empty(); }},
                      *message);
  });
}

/// Applies only if the model sees no image at all. The agent finds a single image that is refused.
bool leave_out_images(const RejectedRequest& refusal, Endpoint& endpoint) {
  constexpr const char* has_no_vision =
      R"(image inputs? (is|are) not supported|(not|n't|that) support (image input|images(\.|$)|)"
      R"(vision|multimodal)|not a multimodal model|image_url is only supported|)"
      R"(content must be a string)";
  if (refusal.failure.busy || !RE2::PartialMatch(refusal.said, has_no_vision) ||
      !endpoint.info.vision || !has_images(refusal.request.history))
    return false;
  endpoint.info.vision = false;
  refusal.failure.error.message += "; images are left out from now on";
  return true;
}

bool stop_thinking(const RejectedRequest& refusal, Endpoint& endpoint) {
  if (!refusal.said.contains("does not support thinking") || !endpoint.can_think) return false;
  endpoint.can_think = false;
  return true;
}

/// Claude's reasoning is signed over everything before it, so compaction or a new tool invalidates
/// it. A gap would also invalidate later reasoning, so drop all of it.
bool leave_out_reasoning(const RejectedRequest& refusal, Endpoint& endpoint) {
  if (!refusal.rejects("invalid .?signature.? in .?thinking")) return false;
  const std::size_t before = endpoint.stale_reasoning.size();
  for (const MessagePtr& message : refusal.request.history)
    if (const auto* reply = std::get_if<AssistantMessage>(message.get());
        reply != nullptr && !reply->native.is_null())
      endpoint.stale_reasoning.insert(reasoning_key(*reply));
  if (endpoint.stale_reasoning.size() == before) return false;
  refusal.failure.error.message =
      "the server no longer takes the earlier reasoning, so it is left out";
  return true;
}

bool try_another_level(const RejectedRequest& refusal, Endpoint& endpoint) {
  const auto level = endpoint.thinking(*refusal.request.preamble);
  if (!level || !refusal.rejects("effort|thinking.?(type|level)|between_tools")) return false;
  endpoint.refused_levels.insert(*level);
  const auto next = endpoint.thinking(*refusal.request.preamble);
  refusal.failure.error.message +=
      fmt::format("; thinking is {} from now on", next ? name_of(*next) : "left to the server");
  return true;
}

/// A gateway may reject thinking summaries. The user did not ask for them, so stop requesting them.
bool leave_out_summaries(const RejectedRequest& refusal, Endpoint& endpoint) {
  if (!refusal.dialect.volunteers_summaries(*refusal.request.preamble) ||
      !refusal.rejects("adaptive|display|thinking.?type"))
    return false;
  endpoint.adaptive_thinking = false;
  return true;
}

/// rein can do without these fields, which gateways and older servers may not know.
bool leave_out_field(const RejectedRequest& refusal, Endpoint& endpoint) {
  for (const char* field :
       {"cache_control", "eager_input_streaming", "extra_content", "parallel_tool_calls",
        "prompt_cache_key", "reasoning.summary", "stream_options"}) {
    if (!refusal.rejects(field) || endpoint.settings.sampling.contains(field) ||
        !endpoint.refused_fields.emplace(field).second)
      continue;
    refusal.failure.error.message += fmt::format("; `{}` is left out from now on", field);
    return true;
  }
  return false;
}

bool alternate_roles(const RejectedRequest& refusal, Endpoint& endpoint) {
  if (!refusal.said.contains("must alternate") || std::exchange(endpoint.strict_turns, true))
    return false;
  refusal.failure.error.message += "; a short reply goes between two user messages from now on";
  return true;
}

bool simplify_schemas(const RejectedRequest& refusal, Endpoint& endpoint) {
  if (!refusal.rejects("function_?declaration") || std::exchange(endpoint.plain_schemas, true))
    return false;
  refusal.failure.error.message += "; the tools' schemas are simplified from now on";
  return true;
}

/// OpenAI's newer models take tools in chat completions only if they do not think.
bool change_api(const RejectedRequest& refusal, Endpoint& endpoint) {
  std::string& message = refusal.failure.error.message;
  if (endpoint.preset->api == Api::chat && !endpoint.uses_responses &&
      refusal.said.contains("v1/responses")) {
    endpoint.uses_responses = true;
    message =
        fmt::format("{} needs the Responses API, which is used from now on", endpoint.model());
    return true;
  }
  if (endpoint.uses_responses != true || refusal.said.contains("item") ||
      !RE2::PartialMatch(refusal.said, "answered 40[45]"))
    return false;
  endpoint.uses_responses = false;
  endpoint.settings.thinking = Thinking::off;
  message = "the server has no Responses API, so chat completions are used, with thinking off";
  return true;
}

}  // namespace

bool learn_from(ModelError& failure, std::string_view body, const ModelRequest& request,
                const Dialect& dialect, Endpoint& endpoint) {
  if (failure.kind == ModelError::Kind::overflow) return false;
  const json::Value parsed = json::parse(body).value_or(nullptr);
  const RejectedRequest refusal{failure, lower(failure.error.message),
                                json::View(parsed)["error"]["param"].string(), request, dialect};
  return change_api(refusal, endpoint) || leave_out_images(refusal, endpoint) ||
         stop_thinking(refusal, endpoint) || leave_out_reasoning(refusal, endpoint) ||
         leave_out_field(refusal, endpoint) || try_another_level(refusal, endpoint) ||
         leave_out_summaries(refusal, endpoint) || alternate_roles(refusal, endpoint) ||
         simplify_schemas(refusal, endpoint);
}

}  // namespace rein::providers
