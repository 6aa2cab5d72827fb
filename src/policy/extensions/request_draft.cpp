#include "policy/extensions/request_draft.hpp"

#include <algorithm>

#include "base/limits.hpp"

namespace rein::extensions {
namespace {

constexpr std::size_t most_segments = 10'000;
constexpr std::size_t most_bytes = 16 * limits::mib;
constexpr std::size_t most_depth = 64;

/// Calls `visit(id, piece)` for each piece: a string, a JSON value, or null for one that is
/// withheld.
template <class Visit>
void each_piece(Preamble& preamble, Visit& visit) {
  visit("system", preamble.system);
  for (std::size_t at = 0; ToolSpec & tool : preamble.tools) {
    visit(fmt::format("t{}.description", at), tool.description);
    visit(fmt::format("t{}.schema", at++), tool.parameters);
  }
}

template <class Visit>
void each_piece(Message& message, std::size_t position, Visit& visit) {
  const bool is_result = std::holds_alternative<ToolResult>(message);
  auto next_id = [&, block = 0]() mutable {
    return fmt::format("m{}.{}c{}", position, is_result ? "c0.r." : "", block++);
  };

  std::visit(Match{[&](AssistantMessage& reply) {
                     if (!reply.reasoning.empty()) visit(next_id(), nullptr);
                     const std::string before = reply.text;
                     if (!reply.text.empty()) visit(next_id(), reply.text);
                     reply.edited = reply.edited || reply.text != before;
                     for (ToolCall& call : reply.calls) {
                       json::Value piece = parse_arguments(call).value_or(json::Object());
                       const std::string written = json::dump(piece);
                       visit(next_id(), piece);
                       if (std::string now = json::dump(piece); now != written)
                         call.arguments = std::move(now);
                     }
                   },
                   [&](auto& other) {
                     visit(next_id(), other.text);
                     for (std::size_t count = other.images.size(); count > 0; --count)
                       visit(next_id(), nullptr);
                   }},
             message);
}

std::size_t depth_of(const json::Value& value) {
  std::size_t below = 0;
  for (const json::Value& item : json::View(value).items()) below = std::max(below, depth_of(item));
  for (const auto& member : json::View(value).members())
    below = std::max(below, depth_of(member.value()));
  return below + (value.is_structured() ? 1 : 0);
}

bool same_shape(const json::Value& a, const json::Value& b) {
  if (a.is_number() || b.is_number()) return a.is_number() && b.is_number();
  if (a.kind() != b.kind()) return false;
  if (a.is_array()) return std::ranges::equal(a.get_array(), b.get_array(), same_shape);
  if (!a.is_object()) return true;
  return a.get_object().size() == b.get_object().size() &&
         std::ranges::all_of(a.get_object(), [&](const auto& member) {
           const json::Value* other = b.get_object().if_contains(member.key());
           return other != nullptr && same_shape(member.value(), *other);
         });
}

struct Lister {
  json::Array segments;
  std::size_t bytes = 0;
  std::size_t depth = 0;

  void operator()(const std::string& id, std::nullptr_t) {
    segments.emplace_back(json::Object{{"id", id}, {"kind", "opaque"}, {"skipped", true}});
  }
  void operator()(const std::string& id, const std::string& text) {
    bytes += text.size();
    segments.emplace_back(json::Object{{"id", id}, {"kind", "text"}, {"text", text}});
  }
  void operator()(const std::string& id, const json::Value& value) {
    bytes += json::dump(value).size();
    depth = std::max(depth, depth_of(value));
    segments.emplace_back(json::Object{{"id", id}, {"kind", "json"}, {"value", value}});
  }
};

struct Replacer {
  const json::Object& replacements;
  std::string misfit;

  void operator()(const std::string& /*id*/, std::nullptr_t) const {}
  void operator()(const std::string& id, std::string& text) {
    const json::Value* given = replacements.if_contains(id);
    if (given != nullptr && given->is_string()) text = json::View(*given).text();
    if (given != nullptr && !given->is_string()) misfit = id;
  }
  void operator()(const std::string& id, json::Value& value) {
    const json::Value* given = replacements.if_contains(id);
    if (given == nullptr) return;
    if (!same_shape(value, *given)) misfit = id;
    value = *given;
  }
};

}  // namespace

Result<json::Array> RequestDraft::segments() const {
  Lister lister;
  Preamble preamble = *preamble_;
  each_piece(preamble, lister);
  for (std::size_t position = 0; const MessagePtr& original : history_) {
    Message message = *original;
    each_piece(message, position++, lister);
  }
  if (lister.segments.size() > most_segments || lister.bytes > most_bytes ||
      lister.depth > most_depth)
    return fail(
        fmt::format("cannot be sent a request of more than {} segments, {} MiB or {} levels",
                    most_segments, most_bytes / limits::mib, most_depth));
  return std::move(lister.segments);
}

Result<> RequestDraft::replace(const json::Object& replacements) {
  if (replacements.empty()) return {};
  Replacer replacer{replacements};
  Preamble preamble = *preamble_;
  each_piece(preamble, replacer);
  History history;
  history.reserve(history_.size());
  for (const MessagePtr& original : history_) {
    Message message = *original;
    each_piece(message, history.size(), replacer);
    history.push_back(message == *original ? original : share(std::move(message)));
  }
  if (!replacer.misfit.empty())
    return fail(fmt::format("gave `{}` another type or shape", replacer.misfit));
  preamble_ = std::make_shared<const Preamble>(std::move(preamble));
  history_ = std::move(history);
  return {};
}

void RequestDraft::prepend(std::string context) {
  history_.insert(history_.begin(),
                  share(UserMessage{.text = std::move(context), .origin = Origin::note}));
}

}  // namespace rein::extensions
