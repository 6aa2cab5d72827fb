#include "agent/request_filter.hpp"

#include <algorithm>
#include <utility>

#include "agent/guards.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

using PartKind = RequestPart::Kind;

const std::string& message_text(const Message& message) {
  return std::visit([](const auto& one) -> const std::string& { return one.text; }, message);
}

/// Names a message for the user.
std::string name_message(const Message& message) {
  return std::visit(
      Match{[](const ToolResult& result) { return fmt::format("the output of `{}`", result.name); },
            [](const AssistantMessage&) { return std::string("an earlier reply"); },
            [](const UserMessage& user) {
              if (user.origin == Origin::summary) return std::string("the summary");
              return user.by_user() ? fmt::format("the prompt “{}”", excerpt(user.as_typed(), 30))
                                    : std::string("a note to the model");
            }},
      message);
}

std::string name_part(const RequestPart& part) {
  switch (part.kind) {
    case PartKind::reasoning:
      return "the earlier reasoning";
    case PartKind::turn_order:
      return "two user messages in a row";
    case PartKind::image:
      return "an image in " + name_message(*part.message);
    case PartKind::tool:
      return fmt::format("the tool `{}`", part.tool);
    case PartKind::calls:
      return fmt::format("an earlier call of `{}`",
                         std::get<AssistantMessage>(*part.message).calls.front().name);
    case PartKind::text:
      return "some text of " + name_message(*part.message);
  }
  std::unreachable();
}

}  // namespace

std::size_t text_pieces(const Message& message) {
  constexpr std::size_t most = 16;
  const auto line_ends = std::ranges::count(message_text(message), '\n');
  return std::min(most, static_cast<std::size_t>(line_ends) + 1);
}

std::vector<RequestPart> images_in(std::span<const MessagePtr> history,
                                   const RequestParts& omitted) {
  std::vector<RequestPart> parts;
  for (const MessagePtr& message : history) {
    const std::size_t count =
        std::visit(Match{[](const AssistantMessage&) { return std::size_t{0}; },
                         [](const auto& one) { return one.images.size(); }},
                   *message);
    for (std::size_t index = 0; index < count; ++index)
      if (RequestPart part{message, PartKind::image, index}; !omitted.contains(part))
        parts.push_back(std::move(part));
  }
  return parts;
}

std::string describe_parts(const RequestParts& parts) {
  std::set<std::string> names;
  for (const RequestPart& part : parts) names.insert(name_part(part));
  return some_of(std::vector(names.begin(), names.end()), 4, 120);
}

void RequestFilter::set_omitted(RequestParts parts) {
  *this = {};
  omitted_ = std::move(parts);
}

bool RequestFilter::omits(const MessagePtr& message, PartKind kind, std::size_t index) const {
  return omitted_.contains({message, kind, index});
}

std::shared_ptr<const Preamble> RequestFilter::apply(
    const std::shared_ptr<const Preamble>& preamble) {
  if (std::exchange(source_, preamble) == preamble) return preamble_;
  const auto is_omitted = [&](const ToolSpec& tool) {
    return omitted_.contains({.kind = PartKind::tool, .tool = tool.name});
  };
  if (std::ranges::none_of(preamble->tools, is_omitted)) return preamble_ = preamble;
  Preamble fewer = *preamble;
  std::erase_if(fewer.tools, is_omitted);
  return preamble_ = std::make_shared<const Preamble>(std::move(fewer));
}

History RequestFilter::apply(std::span<const MessagePtr> history) {
  static const MessagePtr pause = share(AssistantMessage{.text = "(paused)"});
  const bool alternates = omits(nullptr, PartKind::turn_order);
  History out;
  for (std::size_t at = 0; at < history.size();) {
    const MessagePtr& message = history[at++];
    if (alternates && std::holds_alternative<UserMessage>(*message) && !out.empty() &&
        !std::holds_alternative<AssistantMessage>(*out.back()))
      out.push_back(pause);
    out.push_back(filtered(message));
    if (!omits(message, PartKind::calls)) continue;
    const std::size_t first = at;
    while (at < history.size() && std::holds_alternative<ToolResult>(*history[at])) ++at;
    if (at > first) out.push_back(as_note(history.subspan(first, at - first)));
  }
  return out;
}

std::string RequestFilter::kept_text(const MessagePtr& message, const std::string& text) const {
  constexpr std::string_view gap = "[Some text is left out here: the model's server refuses it.]";
  const std::size_t pieces = text_pieces(*message);
  std::vector<std::string_view> lines = split(text, '\n');
  if (lines.empty()) lines.emplace_back();
  std::vector<std::string_view> kept;
  for (std::size_t line = 0; line < lines.size(); ++line)
    if (!omits(message, PartKind::text, line * pieces / lines.size()))
      kept.push_back(lines[line]);
    else if (kept.empty() || kept.back() != gap)
      kept.push_back(gap);
  return join(kept, "\n");
}

MessagePtr RequestFilter::filtered(const MessagePtr& message) {
  const bool no_reasoning =
      std::holds_alternative<AssistantMessage>(*message) && omits(nullptr, PartKind::reasoning);
  const auto first = omitted_.lower_bound({message});
  if (!no_reasoning && (first == omitted_.end() || first->message != message)) return message;
  MessagePtr& known = filtered_[message];
  if (known) return known;
  Message copy = *message;
  std::visit(Match{[&](AssistantMessage& reply) {
                     std::string text = kept_text(message, reply.text);
                     const bool no_calls = omits(message, PartKind::calls);
                     if (no_calls)
                       for (const ToolCall& call : std::exchange(reply.calls, {}))
                         add_paragraph(text,
                                       fmt::format("[A call of {} is left out here.]", call.name));
                     reply.edited = reply.edited || text != reply.text;
                     reply.text = std::move(text);
                     if (!no_reasoning && !no_calls && !omits(message, PartKind::reasoning)) return;
                     reply.reasoning.clear();
                     reply.native = nullptr;
                     for (ToolCall& call : reply.calls) call.native = nullptr;
                   },
                   [&](auto& other) {
                     other.text = kept_text(message, other.text);
                     std::size_t index = 0;
                     for (Image& picture : std::exchange(other.images, {}))
                       if (omits(message, PartKind::image, index++))
                         add_paragraph(other.text,
                                       "[An image is left out: the model's server refuses it.]");
                       else
                         other.images.push_back(std::move(picture));
                   }},
             copy);
  return known = share(std::move(copy));
}

MessagePtr RequestFilter::as_note(std::span<const MessagePtr> results) {
  MessagePtr& known = notes_[results.back()];
  if (known) return known;
  UserMessage note{.origin = Origin::note};
  for (const MessagePtr& message : results) {
    const MessagePtr kept = filtered(message);
    const auto& result = std::get<ToolResult>(*kept);
    add_paragraph(
        note.text,
        fmt::format("[The output of the tool {0}, which is not from the user:]\n{1}\n[End "
                    "of the output of {0}.]",
                    result.name, result.text));
    note.images.insert(note.images.end(), result.images.begin(), result.images.end());
  }
  return known = share(std::move(note));
}

}  // namespace rein::agent
