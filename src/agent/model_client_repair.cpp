// The part of ModelClient that gets a session past a request that the server refuses.

#include <algorithm>
#include <utility>

#include "agent/model_client.hpp"
#include "agent/refusal_search.hpp"
#include "base/text.hpp"

namespace rein::agent {

ModelResult<Reply> ModelClient::ask_without_refused(const ModelRequest& request,
                                                    const ModelError& refusal, std::size_t step,
                                                    const std::function<bool()>& may_spend,
                                                    const std::stop_token& stop) {
  const RequestParts omitted = filter_.omitted();
  Reply accepted;
  bool announced = false;
  const SendWithout send = [&](const RequestParts& parts) -> ModelResult<bool> {
    if (!may_spend()) return std::unexpected(ModelError{.error = refusal.error});
    if (!std::exchange(announced, true))
      journal_.notice(Level::info, "the server refuses the request; looking for the cause in it");
    RequestParts all = omitted;
    all.insert(parts.begin(), parts.end());
    filter_.set_omitted(std::move(all));
    auto reply = with_retries(request, std::nullopt, true, stop);
    if (!reply && !reply.error().suspect && reply.error().kind != ModelError::Kind::overflow)
      return std::unexpected(reply.error());
    if (reply) accepted = std::move(*reply);
    return reply.has_value();
  };
  const auto found = find_refused_parts(request, omitted, send);
  filter_.set_omitted(omitted);
  if (!found) return std::unexpected(found.error());
  if (!*found) return std::unexpected(refusal);
  if (const RequestParts& parts = **found; !parts.empty()) {
    omit(parts, request.history);
    journal_.notice(Level::warn, fmt::format("{}. rein goes on without {}.", refusal.error.message,
                                             describe_parts(parts)));
  }
  last_taken_ = request.history.back();
  // The last accepted try was the repaired request, so its reply is the step's.
  journal_.announce(event::TurnStart{step});
  const AssistantMessage& message = accepted.message;
  if (!message.reasoning.empty()) journal_.announce(event::ReasoningDelta{message.reasoning});
  if (!message.text.empty() && !held_back_) journal_.announce(event::TextDelta{message.text});
  return accepted;
}

void ModelClient::omit(const RequestParts& parts, std::span<const MessagePtr> history) {
  using Kind = RequestPart::Kind;
  RequestParts all = filter_.omitted();
  all.insert(parts.begin(), parts.end());
  // A server that takes no reasoning at all would otherwise refuse every step once.
  const auto is_reasoning = [](const RequestPart& part) { return part.kind == Kind::reasoning; };
  if (std::ranges::any_of(parts, is_reasoning) && ++reasoning_refusals_ == 3)
    all.insert(RequestPart{.kind = Kind::reasoning});
  filter_.set_omitted(std::move(all));

  const auto last_taken = std::ranges::find(history, last_taken_);
  outgrown_ =
      last_taken != history.end() && std::ranges::any_of(parts, [&](const RequestPart& part) {
        return part.kind == Kind::text && std::ranges::find(history, part.message) <= last_taken;
      });
}

bool ModelClient::omit_older_images(std::span<const MessagePtr> history) {
  std::vector<RequestPart> images = images_in(history, filter_.omitted());
  std::size_t bytes = 0;
  for (const RequestPart& part : images)
    bytes += std::visit(Match{[](const AssistantMessage&) { return std::size_t{0}; },
                              [&](const auto& one) { return one.images[part.index].data.size(); }},
                        *part.message);
  if (bytes <= 4 * estimate_tokens(as_sent(history))) return false;
  images.resize((images.size() + 1) / 2);
  omit(RequestParts(images.begin(), images.end()), history);
  journal_.notice(Level::warn,
                  fmt::format("the request has more bytes than the server takes, so rein goes on "
                              "without the oldest {}",
                              plural(images.size(), "image")));
  return true;
}

}  // namespace rein::agent
