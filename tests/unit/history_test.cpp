#include <set>

#include "agent/compaction_plan.hpp"
#include "storage/session_format.hpp"
#include "support.hpp"

namespace rein {
namespace {

/// A conversation that waits for the model, with turns of every size.
std::vector<Entry> random_entries(Dice& dice, std::size_t longest) {
  std::vector<Entry> entries{share(UserMessage{.text = "The task."})};
  int calls = 0;
  for (std::size_t turn = dice.below(20); turn > 0; --turn) {
    AssistantMessage reply{.text = std::string(dice.below(longest / 4), 'r')};
    for (std::size_t n = dice.below(3); n > 0; --n)
      reply.calls.push_back({std::to_string(++calls), "bash", "{}"});
    entries.emplace_back(share(reply));
    for (const ToolCall& call : reply.calls)
      entries.emplace_back(share(ToolResult{
          .call_id = call.id, .name = "bash", .text = std::string(dice.below(longest), 'o')}));
    if (reply.calls.empty()) entries.emplace_back(share(UserMessage{.text = "Go on."}));
  }
  return entries;
}

bool calls_and_results_pair(const History& history) {
  std::set<std::string> open;
  for (const MessagePtr& message : history) {
    if (const auto* result = std::get_if<ToolResult>(message.get())) {
      if (open.erase(result->call_id) == 0) return false;
    } else if (!open.empty()) {
      return false;
    } else if (const auto* reply = std::get_if<AssistantMessage>(message.get())) {
      for (const ToolCall& call : reply->calls) open.insert(call.id);
    }
  }
  return open.empty();
}

TEST(Compaction, AlwaysLeavesAValidHistoryThatFitsAndStartsWithTheTask) {
  Dice dice(3);
  int compactions = 0;
  for (int i = 0; i < 1000; ++i) {
    SCOPED_TRACE(i);
    const agent::WindowBudget room{.window = 2000 + dice.below(8000), .preamble = 600};
    Conversation conversation;
    for (const Entry& entry : random_entries(dice, room.window * 3 / 4)) conversation.apply(entry);
    if (room.used(conversation) <= room.limit()) continue;
    const auto urgency = static_cast<agent::Urgency>(dice.below(3));
    Compaction plan = agent::plan_compaction(conversation, room, urgency);
    if (plan.dropped > 0)
      plan.summary = agent::summary_message(conversation, plan, std::string(99'999, 's'), room);
    conversation.apply(plan);
    ++compactions;
    ASSERT_TRUE(calls_and_results_pair(conversation.history));
    ASSERT_LE(room.preamble + conversation.history_tokens, room.limit());
    ASSERT_TRUE(std::get<UserMessage>(*conversation.history.front()).text.contains("The task."));
  }
  EXPECT_GT(compactions, 500);
}

std::string file_of(const std::vector<Entry>& entries) {
  std::string bytes = storage::header_line({"id", "/project", "then"});
  for (std::uint64_t id = 1; const Entry& entry : entries) {
    bytes += storage::entry_line(entry, id, id - 1, "now");
    ++id;
  }
  return bytes;
}

TEST(SessionFile, GivesBackEveryFieldOfEveryEntry) {
  const std::vector<Image> images{{"image/png", "AAAA"}};
  const std::vector<Entry> entries{
      share(UserMessage{"é\n", images, Origin::nudge}),
      share(AssistantMessage{"text",
                             "thought",
                             {{"c", "bash", "{oops", parsed(R"({"sig":1})")}},
                             "p/m",
                             parsed(R"([{"type":"thinking"}])"),
                             {9, 8, 7, 6, 0.5}}),
      share(ToolResult{"c", "bash", Status::timed_out, "out", images, FileVersion{"/a", "1"}}),
      Compaction{{1, 2}, 3, "summary", 4},
      Cleared{},
      ModelChoice{"p", "m", "http://a", "KEY"},
      SequenceMark{5'000'000'000}};
  const auto read = storage::parse_transcript(file_of(entries), "f").value();
  EXPECT_EQ(read.header, (storage::SessionHeader{"id", "/project", "then"}));
  ASSERT_EQ(read.entries.size(), entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (const auto* message = std::get_if<MessagePtr>(&entries[i]))
      EXPECT_TRUE(**message == *std::get<MessagePtr>(read.entries[i])) << i;
    else
      EXPECT_TRUE(entries[i] == read.entries[i]) << i;
  }
}

TEST(SessionFile, CutAtAnyLengthKeepsEveryWholeLineAndCanBeMadeValid) {
  Dice dice(5);
  const std::string bytes = file_of(random_entries(dice, 20));
  ASSERT_GT(bytes.size(), 1000);
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    SCOPED_TRACE(size);
    const std::string_view cut = std::string_view(bytes).substr(0, size);
    const auto read = storage::parse_transcript(cut, "f");
    if (!cut.contains('\n')) {
      ASSERT_EQ(read.error().cause, Cause::missing);
      continue;
    }
    ASSERT_EQ(read.value().entries.size() + 1, std::ranges::count(cut, '\n'));
    ASSERT_EQ(read->whole_bytes, cut.rfind('\n') + 1);
    Conversation conversation;
    for (const Entry& entry : read->entries) conversation.apply(entry);
    for (const ToolCall& call : conversation.unanswered())
      conversation.apply(share(ToolResult{.call_id = call.id}));
    ASSERT_TRUE(calls_and_results_pair(conversation.history));
  }
}

}  // namespace
}  // namespace rein
