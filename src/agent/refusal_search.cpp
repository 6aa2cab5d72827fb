#include "agent/refusal_search.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

namespace rein::agent {
namespace {

/// Parts that are left out and put back together.
using Suspect = std::vector<RequestPart>;
using Suspects = std::map<RequestPart::Kind, std::vector<Suspect>>;

bool has_reasoning(const AssistantMessage& reply) {
  return !reply.reasoning.empty() || !reply.native.is_null() ||
         std::ranges::any_of(reply.calls,
                             [](const ToolCall& call) { return !call.native.is_null(); });
}

/// Lists what could be left out of the request: by kind, and within a kind the newest first.
Suspects suspects_in(const ModelRequest& request, const RequestParts& omitted) {
  using enum RequestPart::Kind;
  Suspects all;
  const auto add = [&](Suspect parts) {
    std::erase_if(parts, [&](const RequestPart& part) { return omitted.contains(part); });
    if (parts.empty()) return;
    std::vector<Suspect>& list = all[parts.front().kind];
    list.push_back(std::move(parts));
  };
  Suspect thoughts;  // A gap in signed reasoning makes the rest invalid, so it goes as a whole.
  bool passed_prompt = false;
  bool out_of_turn = false;
  for (std::size_t at = request.history.size(); at-- > 0;) {
    const MessagePtr& message = request.history[at];
    if (const auto* reply = std::get_if<AssistantMessage>(message.get())) {
      if (has_reasoning(*reply)) thoughts.push_back({message, reasoning});
      if (!reply->calls.empty()) add({RequestPart{message, calls}});
      if (reply->text.empty() && !reply->calls.empty()) continue;
    } else if (const auto* user = std::get_if<UserMessage>(message.get())) {
      out_of_turn = out_of_turn ||
                    (at > 0 && !std::holds_alternative<AssistantMessage>(*request.history[at - 1]));
      // After a compaction, the summary may be all that holds the prompt.
      const bool is_prompt = user->by_user() || user->origin == Origin::summary;
      if (is_prompt && !std::exchange(passed_prompt, true)) continue;
    }
    Suspect pieces;
    for (std::size_t index = text_pieces(*message); index-- > 0;)
      pieces.push_back({message, text, index});
    add(std::move(pieces));
  }
  if (!omitted.contains({.kind = reasoning})) add(std::move(thoughts));
  if (out_of_turn) add({RequestPart{.kind = turn_order}});
  const std::vector<RequestPart> images = images_in(request.history, omitted);
  for (const RequestPart& part : std::views::reverse(images)) add({part});
  for (const ToolSpec& spec : std::views::reverse(request.preamble->tools))
    if (spec.foreign) add({RequestPart{.kind = tool, .tool = spec.name}});
  return all;
}

class RefusalSearch {
 public:
  explicit RefusalSearch(const SendWithout& send) : send_(send) {}

  ModelResult<std::optional<RequestParts>> run(Suspects suspects) {
    if (!REIN_TRY(keep_kinds_that_help(suspects))) return std::nullopt;
    // The refusal may have passed by itself, whatever its status.
    if (REIN_TRY(try_without({}))) return out_;
    for (const auto& [kind, list] : std::views::reverse(suspects)) {
      tries_left_ = tries_for_a_kind;
      if (suspects.size() == 1 || !REIN_TRY(put_back(list))) REIN_TRY(narrow(list, 1));
    }
    if (const auto texts = suspects.find(RequestPart::Kind::text); texts != suspects.end())
      REIN_TRY(narrow_to_pieces(texts->second));
    return out_;
  }

 private:
  static constexpr int tries_for_a_kind = 24;

  /// Leaves out each kind alone, and then all. Removes from `suspects` the kinds that need not go.
  ModelResult<bool> keep_kinds_that_help(Suspects& suspects) {
    RequestParts everything;
    for (const auto& [kind, list] : suspects) {
      RequestParts parts;
      for (const Suspect& suspect : list) parts.insert(suspect.begin(), suspect.end());
      everything.insert(parts.begin(), parts.end());
      if (!REIN_TRY(try_without(std::move(parts)))) continue;
      suspects = Suspects{{kind, list}};
      return true;
    }
    if (suspects.size() < 2) return false;
    return try_without(std::move(everything));
  }

  ModelResult<bool> try_without(RequestParts parts) {
    --tries_left_;
    if (!REIN_TRY(send_(parts))) return false;
    out_ = std::move(parts);
    return true;
  }

  /// Puts these suspects back if the server then still takes the request.
  ModelResult<bool> put_back(std::span<const Suspect> suspects) {
    RequestParts rest = out_;
    for (const Suspect& suspect : suspects)
      for (const RequestPart& part : suspect) rest.erase(part);
    return try_without(std::move(rest));
  }

  /// Puts back as many as possible of `suspects`, which the server does not take all together. The
  /// first `lead` of them are tried first.
  ModelResult<void> narrow(std::span<const Suspect> suspects, std::size_t lead) {
    if (suspects.size() < 2 || tries_left_ <= 0) return {};
    const auto head = suspects.first(lead);
    const auto tail = suspects.subspan(lead);
    if (!REIN_TRY(put_back(head))) {
      REIN_TRY(narrow(head, head.size() / 2));
      if (REIN_TRY(put_back(tail))) return {};
    }
    return narrow(tail, tail.size() / 2);
  }

  /// Puts back the harmless lines of the refused texts, unless many are refused.
  ModelResult<void> narrow_to_pieces(std::vector<Suspect> texts) {
    std::erase_if(texts, [&](const Suspect& text) { return !out_.contains(text.front()); });
    if (texts.size() > 3) return {};
    tries_left_ = tries_for_a_kind;
    for (const Suspect& text : texts) {
      std::vector<Suspect> pieces;
      pieces.reserve(text.size());
      for (const RequestPart& piece : text) pieces.push_back({piece});
      REIN_TRY(narrow(pieces, pieces.size() / 2));
    }
    return {};
  }

  const SendWithout& send_;
  RequestParts out_;  ///< What the last accepted try left out.
  int tries_left_ = 0;
};

}  // namespace

ModelResult<std::optional<RequestParts>> find_refused_parts(const ModelRequest& request,
                                                            const RequestParts& omitted,
                                                            const SendWithout& send) {
  return RefusalSearch(send).run(suspects_in(request, omitted));
}

}  // namespace rein::agent
