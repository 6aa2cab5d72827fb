#include <gmock/gmock.h>

#include "api/command_reader.hpp"
#include "api/event_reader.hpp"
#include "base/text.hpp"
#include "storage/event_log.hpp"
#include "support.hpp"

namespace rein {
namespace {

std::vector<std::uint64_t> numbers_in(const storage::EventLog::Page& page) {
  std::vector<std::uint64_t> numbers;
  for (const json::View frame : page.frames()) numbers.push_back(frame["sequence"].count());
  return numbers;
}

TEST(EventLog, PagesFromAnyPlaceInBothDirectionsWhateverTheGapsSizesAndDamage) {
  Dice dice(9);
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    storage::EventLog log;
    std::vector<std::uint64_t> all;
    for (std::size_t n = dice.below(40); n > 0; --n) {
      all.push_back((all.empty() ? 0 : all.back()) + 1 + dice.below(3));
      const std::string text(dice.below(10) == 0 ? dice.below(150'000) : dice.below(50), 'x');
      ASSERT_TRUE(log.append(storage::event_line({"id", R"(/a,"sequence":999)"},
                                                 {all.back(), event::AssistantText{text}})));
      ASSERT_TRUE(log.append(
          dice.below(8) > 0 ? "" : dice.pick({"\n", "junk\n", "{\"a\":1,\"sequence\":99\n"})));
    }
    ASSERT_TRUE(log.append(dice.pick({"", R"({"type":"event","sequence":500)"})));
    const std::uint64_t place = dice.below(100);
    const std::size_t bytes = 1 + dice.below(dice.below(2) == 0 ? 500 : 200'000);

    std::vector<std::uint64_t> seen;
    for (bool more = true; more;) {
      const auto page =
          log.before(seen.empty() ? place + 1 : seen.front(), 1 + dice.below(9), bytes);
      const auto numbers = numbers_in(page);
      seen.insert(seen.begin(), numbers.begin(), numbers.end());
      ASSERT_TRUE(!numbers.empty() || !page.more);
      more = page.more;
    }
    for (bool more = true; more;) {
      const auto page = log.after(std::max(place, seen.empty() ? 0 : seen.back()), bytes);
      std::ranges::copy(numbers_in(page), std::back_inserter(seen));
      more = page.more;
    }
    EXPECT_EQ(seen, all);
  }
}

TEST(EventFrames, ATimePastTheClockDoesNotWrapAround) {
  const json::Value frame{{"event", "hook"}, {"time", 9e15}, {"duration_ms", 1e300}};
  const auto read = from_frame(frame);
  ASSERT_TRUE(read);
  EXPECT_GT(read->time, std::chrono::system_clock::now());
  EXPECT_EQ(json::View(json::Value(to_frame({}, *read)))["duration_ms"].number(), 1e12);
}

TEST(Frames, EveryEventComesBackFromItsFrameAsItWas) {
  const ToolCall call{.id = "c", .name = "bash", .arguments = R"({"command":"ls"})", .origin = "x"};
  const command::Prompt prompt{.text = "p", .images = {{"image/png", "AAAA"}}, .task = true};
  const std::vector<Item> items{{"k", "l", "d", true}};
  const ToolResult result{"c", "bash", Status::timed_out, "out", prompt.images};
  const std::vector<Event> all{
      event::SessionStart{},
      event::SessionEnd{true},
      event::UserPromptSubmit{"t", true, 2, true, "web", "7"},
      event::PromptTaken{"t"},
      event::PromptWithdrawn{prompt},
      event::State{"m", Readiness::cold, true, 9, 3, Mode::yolo, true, "bwrap", true},
      event::Response{{.command_id = "7", .name = "undo"},
                      {"e"},
                      {ResultView::rewind, "t", items, "n", {{"k", 1}}, prompt},
                      true},
      event::TurnStart{2},
      event::TextDelta{"t"},
      event::ReasoningDelta{"r"},
      event::AssistantText{"t"},
      event::CallProposed{{.id = "c", .name = "n", .arguments = "{broken", .recovered = true}},
      event::UsageReport{"m", {3, 2, 1, 0, 0.5}, Duration(8)},
      event::TurnEnd{StopReason::aborted, "e"},
      event::Retry{2, Duration(500), 9},
      event::ConfirmationRequested{call, "ls"},
      event::PermissionDecision{call, Approval::cancelled, Decider::yolo, "r", true},
      event::ToolProgress{"c", "t"},
      event::CallEnded{call, true, std::make_shared<ToolResult>(result), "+a"},
      event::PreCompact{"i", 1, 2},
      event::PostCompact{"i", 1, 2, Status::cancelled, "e"},
      event::HookRan{"e", "n", "a", Duration(4)},
      event::Nudge{"c", "t"},
      event::Notice{Level::warn, "m"},
      event::Note{"x", Level::error, "m", true, true},
      event::NotesCleared{"x"},
      event::Panel{"x", "i", "t", {"a", "b"}, "f"},
      event::Typed{"t", true},
      event::Commands{items},
      event::SubagentStart{"a", "r", "t"},
      event::SubagentStop{"a", "r", Status::blocked, "e", "t", true},
      event::Progress{"l", 1, 2},
      event::Ask{"a", "p", {}, "c", AskKind::question, {"x", "y"}, true, "f"},
      event::AskResolved{{"a", Decision::always, "t", "web"}},
      event::RunEnd{RunStatus::unfinished, "t", {"e"}, {1, {"f"}, {"c"}, false}}};
  ASSERT_EQ(all.size(), std::variant_size_v<Event>);
  for (const Event& event : all) {
    const json::Value frame = to_frame({"s", "/"}, {5, event, "agent-1"});
    const auto back = from_frame(frame);
    ASSERT_TRUE(back) << name_of(event);
    EXPECT_EQ(back->event.index(), event.index());
    EXPECT_EQ(json::dump(to_frame({"s", "/"}, *back)), json::dump(frame));
  }
}

TEST(Frames, EveryRequestThatCanTravelIsReadAsTheSame) {
  for (const command::Request& sent :
       std::vector<command::Request>{{command::Slash{.text = "/task words", .steer = true}},
                                     {ToolCall{.name = "agent", .arguments = R"({"id":"a"})"}},
                                     {command::AddNote{"words"}},
                                     {command::Advice{"words"}}}) {
    const json::Object frame = to_frame(Command(sent)).value();
    const Command read = command_from(json::Value(frame), "", "").value();
    EXPECT_EQ(std::get<command::Request>(read).what.index(), sent.what.index());
    EXPECT_EQ(to_frame(read), frame);
    EXPECT_THAT(json::dump(frame), testing::AnyOf(testing::HasSubstr("words"),
                                                  testing::HasSubstr(R"("agent_id":"a")")));
  }
  EXPECT_FALSE(to_frame(Command(command::Request{command::LoadHistory{}})));
}

}  // namespace
}  // namespace rein
