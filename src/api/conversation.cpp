#include "api/conversation.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.hpp"

namespace rein {
namespace {

void add(Conversation& conversation, const MessagePtr& message) {
  conversation.history.push_back(message);
  conversation.history_tokens += estimate_tokens(*message);
  std::visit(Match{[&](const UserMessage& user) {
                     if (user.by_user()) conversation.prompts.push_back(message);
                   },
                   [&](const AssistantMessage& reply) {
                     for (const ToolCall& call : reply.calls)
                       conversation.call_ids.push_back(std::hash<std::string_view>()(call.id));
                     if (reply.usage.input > 0)
                       conversation.measured = {reply.usage.input + reply.usage.output,
                                                conversation.history_tokens};
                   },
                   [&](const ToolResult& result) {
                     if (result.seen) conversation.files[result.seen->path].add(*result.seen);
                   }},
             *message);
}

/// Forgets the file reads whose results a compaction cuts before the model has seen them.
void forget_cut_reads(Conversation& conversation, const Compaction& compaction) {
  for (const MessagePtr& message : std::views::reverse(conversation.history)) {
    const auto* result = std::get_if<ToolResult>(message.get());
    if (result == nullptr || compaction.cut_to == 0) break;
    if (result->seen && result->text.size() > compaction.cut_to)
      conversation.files[result->seen->path].parts.erase(result->seen->lines.first);
  }
}

}  // namespace

void SeenFile::add(const FileVersion& more) {
  if (std::exchange(version, more.version) != more.version) parts.clear();
  std::size_t& last = parts[more.lines.first];
  last = std::max(last, more.lines.last);
}

std::optional<std::size_t> SeenFile::first_unseen_line() const {
  std::size_t next = 1;
  for (const auto& [first, last] : parts)
    if (first <= next) next = std::max(next, last + 1);
  return next > LineRange::end ? std::nullopt : std::optional(next);
}

void Conversation::apply(const Entry& entry) {
  std::visit(
      Match{[&](const MessagePtr& message) { add(*this, message); },
            [&](const Compaction& compaction) {
              forget_cut_reads(*this, compaction);
              history = compacted(history, compaction);
              history_tokens = estimate_tokens(history);
              measured.reset();
            },
            [&](const Cleared&) { *this = {.model = model, .sequence = sequence}; },
            [&](const ModelChoice& choice) { model = choice; },
            [&](const SequenceMark& mark) { sequence = mark.limit; }, [](const Checkpoint&) {}},
      entry);
}

bool Conversation::may_have_used(std::string_view call_id) const {
  return std::ranges::find(call_ids, std::hash<std::string_view>()(call_id)) != call_ids.end();
}

std::vector<ToolCall> Conversation::unanswered() const {
  std::set<std::string_view> answered;
  for (const MessagePtr& message : std::views::reverse(history)) {
    if (const auto* result = std::get_if<ToolResult>(message.get())) {
      answered.insert(result->call_id);
      continue;
    }
    const auto* reply = std::get_if<AssistantMessage>(message.get());
    if (reply == nullptr) break;
    std::vector<ToolCall> open = reply->calls;
    std::erase_if(open, [&](const ToolCall& call) { return answered.contains(call.id); });
    return open;
  }
  return {};
}

History compacted(const History& history, const Compaction& compaction) {
  History out = history;
  for (const std::size_t at : compaction.elided) {
    const auto* result = at < out.size() ? std::get_if<ToolResult>(out[at].get()) : nullptr;
    if (result == nullptr) continue;
    out[at] = share(ToolResult{.call_id = result->call_id,
                               .name = result->name,
                               .status = result->status,
                               .text = "[old output removed to save room]"});
  }
  for (auto at = out.rbegin(); compaction.cut_to > 0 && at != out.rend(); ++at) {
    const auto* result = std::get_if<ToolResult>(at->get());
    if (result == nullptr) break;
    *at = share(ToolResult{result->call_id, result->name, result->status,
                           cut_middle(result->text, compaction.cut_to)});
  }
  out.erase(out.begin(), out.begin() + static_cast<long>(std::min(compaction.dropped, out.size())));
  if (!compaction.summary.empty())
    out.insert(out.begin(),
               share(UserMessage{.text = compaction.summary, .origin = Origin::summary}));
  return out;
}

std::size_t estimate_tokens(const Message& message) {
  constexpr std::size_t framing = 16;
  constexpr std::size_t image = 4000;
  const std::size_t bytes = std::visit(
      Match{[](const AssistantMessage& reply) {
              std::size_t size = reply.text.size() + reply.reasoning.size();
              for (const ToolCall& call : reply.calls)
                size += framing + call.name.size() + call.arguments.size();
              return size;
            },
            [](const auto& other) { return other.text.size() + (other.images.size() * image); }},
      message);
  return (bytes + framing) / 4;
}

std::size_t estimate_tokens(const History& history) {
  std::size_t tokens = 0;
  for (const MessagePtr& message : history) tokens += estimate_tokens(*message);
  return tokens;
}

}  // namespace rein
