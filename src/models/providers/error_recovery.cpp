#include "models/providers/error_recovery.hpp"

#include <re2/re2.h>

#include <algorithm>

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

bool leave_out_images(const RejectedRequest& refusal, Endpoint& endpoint) {
  constexpr const char* about_images =
      R"(answered (400|404|415|422|500)\b.*\b(images?|image_url|vision|multimodal)\b)";
  if (refusal.failure.retry_after || !RE2::PartialMatch(refusal.said, about_images) ||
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

}  // namespace

bool learn_from(ModelError& failure, std::string_view body, const ModelRequest& request,
                const Dialect& dialect, Endpoint& endpoint) {
  if (failure.kind == ModelError::Kind::overflow) return false;
  const json::Value parsed = json::parse(body).value_or(nullptr);
  const RejectedRequest refusal{failure, lower(failure.error.message),
                                json::View(parsed)["error"]["param"].string(), request, dialect};
  return leave_out_images(refusal, endpoint) || stop_thinking(refusal, endpoint) ||
         leave_out_reasoning(refusal, endpoint) || try_another_level(refusal, endpoint) ||
         leave_out_summaries(refusal, endpoint);
}

}  // namespace rein::providers
