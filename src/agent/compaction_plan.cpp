#include "agent/compaction_plan.hpp"

#include <algorithm>

#include "agent/standing_instructions.hpp"
#include "api/skill.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

constexpr std::size_t worth_eliding = 40;
constexpr std::size_t least_for_last_turn = 400;

std::size_t minus(std::size_t a, std::size_t b) { return a - std::min(a, b); }

/// Code and logs run nearer three bytes a token than four.
std::size_t cautious(std::size_t estimate) { return estimate * 4 / 3; }

bool is_result(const MessagePtr& message) { return std::holds_alternative<ToolResult>(*message); }

/// Returns the index where the recent turns that fit `budget` start. The last turn is always
/// included.
std::size_t recent_start(const History& history, std::size_t budget) {
  std::size_t start = history.size();
  std::size_t tokens = 0;
  for (std::size_t at = history.size(); at-- > 0;) {
    tokens += estimate_tokens(*history[at]);
    if (tokens > budget && start < history.size()) break;
    // A folder's instructions belong to the turn whose calls brought them.
    if (!is_result(history[at]) && !is_instructions_note(*history[at])) start = at;
  }
  return start;
}

/// The tokens that skills and a folder's instructions may keep through a compaction.
std::size_t room_for_standing(const WindowBudget& room) {
  return std::min<std::size_t>(room.for_history() / 3, 25'000);
}

std::string describe(const Message& message, std::size_t limit) {
  return std::visit(Match{[&](const UserMessage& user) {
                            // Keep an earlier summary whole: its size is bounded, and its sources
                            // are gone.
                            return "USER: " + (user.origin == Origin::summary
                                                   ? std::string(without_standing(user.text))
                                                   : cut_middle(user.text, 4 * limit));
                          },
                          [&](const AssistantMessage& reply) {
                            std::string text = "AGENT: " + cut_middle(reply.text, limit);
                            for (const ToolCall& call : reply.calls)
                              text += fmt::format("\n{} {}", call.name,
                                                  cut_middle(call.arguments, limit));
                            return text;
                          },
                          [&](const ToolResult& result) {
                            return fmt::format("RESULT ({}): {}", name_of(result.status),
                                               cut_middle(result.text, limit));
                          }},
                    message);
}

}  // namespace

std::size_t WindowBudget::limit() const {
  return window - std::min<std::size_t>(window / 4, 32'000);
}

std::size_t WindowBudget::for_history() const { return minus(limit(), preamble); }

std::size_t WindowBudget::used(const Conversation& conversation) const {
  const std::size_t estimate = preamble + conversation.history_tokens;
  const auto& measured = conversation.measured;
  if (!measured) return cautious(estimate);
  // Some servers count only what they did not have cached.
  return std::max(estimate, measured->tokens +
                                cautious(conversation.history_tokens - measured->history_tokens));
}

std::size_t estimate_tokens(const Preamble& preamble) {
  std::size_t bytes = preamble.system.size();
  for (const ToolSpec& tool : preamble.tools)
    bytes += 60 + tool.name.size() + tool.description.size() + json::dump(tool.parameters).size();
  return bytes / 4;
}

Compaction plan_compaction(const Conversation& conversation, const WindowBudget& room,
                           Urgency urgency) {
  const History& history = conversation.history;
  // The plan uses estimated tokens, so scale the limit down by the estimates' known shortfall.
  const std::size_t estimate = room.preamble + conversation.history_tokens;
  const std::size_t limit =
      room.limit() * estimate / std::max<std::size_t>(room.used(conversation), 1);
  const std::size_t available = minus(limit, room.preamble);
  std::size_t target = available * 2 / 3;
  if (urgency != Urgency::filling) target = std::min(target, conversation.history_tokens / 2);
  const std::size_t recent = recent_start(history, std::min<std::size_t>(target / 2, 20'000));

  Compaction plan;
  std::size_t standing = 0;
  for (std::size_t at = recent; at-- > 0;) {
    const std::size_t tokens = estimate_tokens(*history[at]);
    if (standing < room_for_standing(room) && !standing_in(*history[at]).empty())
      standing += tokens;
    else if (is_result(history[at]) && tokens > worth_eliding)
      plan.elided.push_back(at);
  }
  std::ranges::reverse(plan.elided);
  // A summary would not free what stands either.
  if (urgency == Urgency::filling) target += std::min(standing, available / 6);
  if (urgency != Urgency::requested && !plan.elided.empty() &&
      estimate_tokens(compacted(history, plan)) <= target)
    return plan;

  const bool overflow = urgency == Urgency::overflow;
  const History kept(history.begin() + static_cast<long>(recent), history.end());
  const std::size_t kept_tokens = estimate_tokens(kept);
  const std::size_t allowed =
      std::max(overflow ? target : room.for_history() * 5 / 8, least_for_last_turn);
  // Never cut a prompt that the model has not seen yet. Tool results are cut, and are dropped only
  // if no useful part of them fits.
  const auto results = static_cast<std::size_t>(std::ranges::count_if(kept, is_result));
  if (results > 0 && is_result(history.back()) && kept_tokens > allowed) {
    const std::size_t each = minus(allowed, estimate_tokens(*kept.front())) / results;
    if (each < 2 * worth_eliding) return {.dropped = history.size()};
    plan.cut_to = (each - 15) * 4;
  }

  const auto old = std::span(history).first(recent);
  const bool has_old_work = std::ranges::any_of(
      old, [](const MessagePtr& m) { return std::holds_alternative<AssistantMessage>(*m); });
  // Summarise only if it frees enough, since a summary costs space and a model call.
  const std::size_t old_work =
      has_old_work ? conversation.history_tokens - kept_tokens - estimate_tokens(*old.front()) : 0;
  const bool worth_it = old_work > std::max(room.for_history() / 8, least_for_last_turn / 2);
  if (has_old_work && (worth_it || urgency != Urgency::filling))
    return {.dropped = recent, .cut_to = plan.cut_to};
  // An earlier prompt that proved too large for the window would fail every later one.
  if (!old.empty() && conversation.history_tokens - kept_tokens > available &&
      std::holds_alternative<UserMessage>(*kept.front()))
    return {.dropped = recent, .cut_to = plan.cut_to};
  if (overflow && plan == Compaction() && results > 0) return {.dropped = history.size()};
  return plan;
}

std::string transcribe(std::span<const MessagePtr> messages, std::size_t limit) {
  const std::size_t each =
      std::max<std::size_t>(limit / std::max<std::size_t>(messages.size(), 2), 200);
  std::string text;
  for (const MessagePtr& message : messages) text += describe(*message, each) + "\n\n";
  return cut_middle(text, limit);
}

std::string summary_message(const Conversation& conversation, const Compaction& plan,
                            std::string_view notes, const WindowBudget& room) {
  const std::size_t bytes = std::max<std::size_t>(room.for_history() * 3, 1500);
  const auto kept = std::span(conversation.history).subspan(plan.dropped);
  std::vector<std::string> lost;
  for (const MessagePtr& prompt : conversation.prompts)
    if (std::ranges::find(kept, prompt) == kept.end()) {
      // The whole of a skill follows the summary, and its arguments are at its end.
      const std::string& text = std::get<UserMessage>(*prompt).text;
      lost.push_back(Skill::heads(text) ? cut_middle(text, 800) : text);
    }

  // Always keep the first request. Keep the others, newest first, while there is room.
  std::vector<std::string> requests;
  std::size_t left = bytes / 4;
  for (std::size_t at = lost.size(); at-- > 1 && left > 100;) {
    requests.push_back(cut_middle(lost[at], left * 2 / 3));
    left = minus(left, requests.back().size() + 4);
  }
  if (!lost.empty()) requests.push_back(cut_middle(lost.front(), left + (bytes / 16)));
  std::ranges::reverse(requests);
  const std::string summary = fmt::format(
      "[The earlier conversation was shortened to fit the window.]\n\nThe user asked, in this "
      "order:\n{}\n\nThe work so far:\n{}",
      join(requests, "\n--\n"), cut_middle(notes, bytes / 6));
  const History after = compacted(conversation.history, plan);
  const std::size_t spare =
      minus(room.for_history(), estimate_tokens(after) + (summary.size() / 4));
  return with_standing(summary, conversation.history, after,
                       4 * std::min(spare, room_for_standing(room)));
}

}  // namespace rein::agent
