#include "agent/context_report.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "api/call_arguments.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

constexpr std::size_t most_largest_results = 3;
constexpr double bar_width = 16;

struct ContextPart {
  std::string key;
  std::string label;
  std::size_t tokens = 0;  ///< Estimated.
  std::size_t count = 0;   ///< How many tools or messages it has, where that applies.
};

std::vector<ContextPart> preamble_parts(const Preamble& preamble,
                                        std::span<const Item> instructions) {
  std::vector<ContextPart> parts{{"system", "System prompt", preamble.system.size() / 4}};
  for (const Item& file : instructions) {
    const std::size_t tokens = std::min(file.detail.size() / 4, parts.front().tokens);
    parts.front().tokens -= tokens;
    parts.push_back({"instructions", file.label, tokens});
  }
  ContextPart own{"tools", "Tools"};
  ContextPart added{"added_tools", "MCP and extension tools"};
  for (const ToolSpec& tool : preamble.tools) {
    ContextPart& part = tool.foreign ? added : own;
    part.tokens += estimate_tokens(Preamble{.tools = {tool}});
    ++part.count;
  }
  parts.insert(parts.end(), {own, added});
  return parts;
}

std::vector<ContextPart> history_parts(const History& history) {
  ContextPart prompts{"prompts", "Your prompts"};
  ContextPart notes{"notes", "Summaries and notes"};
  ContextPart replies{"replies", "Replies and tool calls"};
  ContextPart results{"results", "Tool results"};
  for (const MessagePtr& message : history) {
    ContextPart* part = std::holds_alternative<ToolResult>(*message) ? &results : &replies;
    if (const auto* user = std::get_if<UserMessage>(message.get()))
      part = user->by_user() ? &prompts : &notes;
    part->tokens += estimate_tokens(*message);
    ++part->count;
  }
  return {prompts, notes, replies, results};
}

std::vector<ContextPart> largest_results(const History& history) {
  std::map<std::string_view, const ToolCall*> calls;
  std::vector<ContextPart> all;
  for (const MessagePtr& message : history) {
    if (const auto* reply = std::get_if<AssistantMessage>(message.get()))
      for (const ToolCall& call : reply->calls) calls[call.id] = &call;
    if (const auto* result = std::get_if<ToolResult>(message.get())) {
      const ToolCall* call = calls[result->call_id];
      const std::string name = result->name + (call != nullptr ? " " + subject_of(*call) : "");
      all.push_back({"largest_result", "  " + excerpt(name, 28), estimate_tokens(*message)});
    }
  }
  std::ranges::stable_sort(all, std::greater(), &ContextPart::tokens);
  all.resize(std::min(all.size(), most_largest_results));
  return all;
}

}  // namespace

CommandResult report_context(const Preamble& preamble, std::span<const Item> instructions,
                             const Conversation& conversation, std::size_t window) {
  const WindowBudget budget{window, estimate_tokens(preamble)};
  const std::size_t used = budget.used(conversation);
  std::vector<ContextPart> parts = preamble_parts(preamble, instructions);
  std::ranges::move(history_parts(conversation.history), std::back_inserter(parts));
  std::erase_if(parts, [](const ContextPart& part) { return part.tokens + part.count == 0; });
  std::size_t estimated = 0;
  for (const ContextPart& part : parts) estimated += part.tokens;

  CommandResult result{.view = ResultView::list};
  const auto add_row = [&](std::string key, std::string label, std::size_t tokens) {
    const double share = static_cast<double>(tokens) / static_cast<double>(std::max(window, 1UL));
    std::string bar;
    for (long cells = std::lround(std::min(share, 1.0) * bar_width); cells > 0; --cells) bar += "■";
    result.items.push_back(
        {std::move(key), std::move(label),
         std::string(trim(fmt::format("{} tokens, {:.1f}% {}", tokens, 100 * share, bar)))});
  };
  // Only the total is measured, so scale the estimates to add up to it.
  const auto add_parts = [&](const std::vector<ContextPart>& some) {
    json::Array listed;
    for (const ContextPart& part : some) {
      const std::size_t tokens = part.tokens * used / std::max(estimated, 1UL);
      add_row(part.key, part.label + (part.count > 0 ? fmt::format(" ({})", part.count) : ""),
              tokens);
      listed.emplace_back(
          json::Object{{"kind", part.key}, {"name", trim(part.label)}, {"tokens", tokens}});
    }
    return listed;
  };
  result.data = {{"window", window}, {"used", used}, {"compacts_at", budget.limit()}};
  result.data["parts"] = add_parts(parts);
  result.data["largest_results"] = add_parts(largest_results(conversation.history));
  add_row("used", "In use", used);
  add_row("free", "Free before compaction", budget.limit() - std::min(used, budget.limit()));
  result.note = fmt::format(
      "The window has {} tokens, and the parts are estimates. /compact or /clear makes room.",
      window);
  return result;
}

}  // namespace rein::agent
