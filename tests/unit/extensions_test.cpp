#include <gmock/gmock.h>

#include "api/call_arguments.hpp"
#include "api/events.hpp"
#include "api/frame_line.hpp"
#include "base/framing/line_splitter.hpp"
#include "base/limits.hpp"
#include "base/term/ansi_text.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "policy/extensions/message_queue.hpp"
#include "policy/extensions/request_draft.hpp"
#include "policy/extensions/zot_arguments.hpp"
#include "support.hpp"

namespace rein::extensions {
namespace {

using json::View;

QueuedMessage delta(std::string_view event, std::string_view text) {
  return {.delta = {{"event", event}, {"text", text}}};
}

TEST(LineSplitter, GivesTheSameLinesWhereverTheBytesAreSplit) {
  Dice dice(1);
  for (int i = 0; i < 2000; ++i) {
    const std::string stream = dice.text({"a", "bcd", "\n", "\r\n", " ", "é"}, 30);
    const auto lines = [&](std::size_t longest_piece) {
      std::vector<std::string> all;
      const auto take = [&](std::optional<std::string_view> line) {
        all.emplace_back(line.value_or("too long"));
      };
      framing::LineSplitter splitter(10);
      for (std::string_view rest = stream; !rest.empty();) {
        const std::string_view piece = rest.substr(0, 1 + dice.below(longest_piece));
        splitter.feed(piece, take);
        rest.remove_prefix(piece.size());
      }
      splitter.finish(take);
      return all;
    };
    const auto bytewise = lines(1);
    ASSERT_EQ(lines(100), bytewise) << stream;
    for (const std::string& line : bytewise) ASSERT_LT(line.size(), 10U);
  }
}

TEST(MessageQueue, LosesAndReordersNothingHoweverItIsWritten) {
  Dice dice(2);
  MessageQueue outbox;
  std::string expected;
  std::string written;
  const auto write = [&](std::size_t most) {
    const std::string_view bytes = outbox.next().substr(0, most);
    written += bytes;
    outbox.written(bytes.size());
    return !bytes.empty();
  };
  for (int i = 0; i < 5000; ++i) {
    const std::string_view kind = dice.pick({"text_delta", "text_delta", "reasoning_delta", "x"});
    QueuedMessage queued = delta(kind, std::string(1, static_cast<char>('a' + i % 26)));
    expected += {kind.front(), static_cast<char>('a' + i % 26)};
    ASSERT_TRUE(outbox.push(kind == "x" ? QueuedMessage::of(frame_line(queued.delta)) : queued));
    if (dice.below(4) == 0) write(dice.below(500));
  }
  while (write(SIZE_MAX)) continue;
  std::string heard;
  for (const std::string_view line : split(trim(written), '\n')) {
    const json::Value frame = parsed(line);
    for (const char letter : View(frame)["text"].text())
      heard += {View(frame)["event"].text().front(), letter};
  }
  EXPECT_EQ(heard, expected);
  EXPECT_EQ(outbox.delivered(), outbox.pushed());
}

TEST(MessageQueue, Holds256FramesOr16MiB) {
  MessageQueue many;
  for (int i = 0; i < 255; ++i) ASSERT_TRUE(many.push(QueuedMessage::of("x")));
  for (int i = 0; i < 10'000; ++i) ASSERT_TRUE(many.push(delta("text_delta", "x")));
  EXPECT_FALSE(many.push(QueuedMessage::of("x")));

  MessageQueue large;
  const QueuedMessage mebibyte = QueuedMessage::of(std::string(limits::mib, 'x'));
  for (int i = 0; i < 16; ++i) ASSERT_TRUE(large.push(mebibyte));
  EXPECT_FALSE(large.push(QueuedMessage::of("x")));
}

TEST(FrameLine, CutsAnyFrameToTheLimitAndKeepsItsNames) {
  const std::string escapes(limits::mib, '\x01');
  for (const json::Value& load :
       {json::Value(escapes),
        json::Value(json::Array(5000, json::Value(std::string(1000, 'x'))))}) {
    const std::string line = frame_line(json::Object{{"event", "tool_call"}, {"load", load}});
    EXPECT_LT(line.size(), limits::frame);
    const json::Value frame = parsed(line);
    EXPECT_EQ(View(frame)["event"].text(), "tool_call");
    EXPECT_TRUE(View(frame)["truncated"].is_true());
  }
}

TEST(Observed, CutsTextOnACharacterAt256KiB) {
  std::string text;
  while (text.size() < limits::mib) text += "€";
  const json::Value result = observed({.text = text});
  const std::string_view kept = View(result)["content"].first()["text"].text();
  EXPECT_EQ(kept.size(), 256 * limits::kib / 3 * 3);
  EXPECT_EQ(utf8::repair(kept), kept);
  EXPECT_TRUE(View(result)["truncated"].is_true());
}

TEST(Shapes, AnEditComesBackAsItWasAndAGlobTakesItsFolderIn) {
  const json::Value edit = parsed(R"({"path":"a","old":"x","new":"","all":true})");
  EXPECT_EQ(json::Value(from_zot("edit", to_zot("edit", edit).get_object()).value()), edit);
  EXPECT_FALSE(from_zot("edit", parsed(R"({"edits":[]})").get_object()));
  const json::Value several =
      parsed(R"({"edits":[{"old":"a","new":"b"},{"old":"c","new":"d","all":true}]})");
  EXPECT_EQ(from_zot("edit", to_zot("edit", several).get_object()), several.get_object());
  EXPECT_EQ(json::dump(from_zot("glob", {{"pattern", "*.c"}, {"path", "src"}}).value()),
            R"({"pattern":"src/**/*.c"})");
}

TEST(RequestDraft, ReplacesAllOrNothingAndOnlyInItsCopy) {
  const History history{share(UserMessage{.text = "hello"}),
                        share(AssistantMessage{.calls = {{"1", "bash", R"({"command":"ls"})"}}}),
                        share(ToolResult{.call_id = "1", .name = "bash", .text = "a.txt"})};
  RequestDraft draft({std::make_shared<const Preamble>(Preamble{.system = "be brief"}), history});
  const auto shown = [&] { return json::dump(draft.segments().value()); };
  const std::string before = shown();
  EXPECT_FALSE(draft.replace({{"m0.c0", "bye"}, {"m1.c0", parsed(R"({"other":"ls"})")}}));
  EXPECT_FALSE(draft.replace({{"m0.c0", "bye"}, {"system", 7}}));
  EXPECT_EQ(shown(), before);
  EXPECT_TRUE(draft.replace({{"m1.c0", parsed(R"({"command":"pwd"})")}, {"m2.c0.r.c0", "b.txt"}}));
  EXPECT_THAT(shown(), testing::AllOf(testing::HasSubstr("pwd"), testing::HasSubstr("b.txt")));
  EXPECT_EQ(std::get<ToolResult>(*history[2]).text, "a.txt");
}

TEST(Coloured, KeepsColoursAndLetsNoOtherSequenceThrough) {
  EXPECT_EQ(
      term::coloured("\x1b[1;31mred\x1b[0m plain").encode(true),
      term::Line("red", {.colour = term::Colour::red, .bold = true}).add(" plain").encode(true));
  Dice dice(3);
  for (int i = 0; i < 2000; ++i) {
    const std::string text =
        dice.text({"\x1b", "[", "]", "38;", "5;", "2", "m", "J", "\x07", "\xC2\x9B", "\xFF"}, 12);
    ASSERT_EQ(term::coloured(text).encode(false).find_first_of("\x07\x9B"), std::string::npos);
    ASSERT_FALSE(term::coloured(text).plain().contains('\x1b'));
  }
}

TEST(AgentCall, ReadsWhatIsTypedAfterTheSlashCommand) {
  for (const auto& [typed, arguments] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "{}"},
           {"stop the leak", R"({"task":"stop the leak"})"},
           {"stop agent-a1b2c3", R"({"id":"agent-a1b2c3","stop":true})"},
           {"agent-a1b2c3 go on", R"({"id":"agent-a1b2c3","task":"go on"})"},
           {"--worktree --name=rev add --background",
            R"({"worktree":true,"name":"rev","task":"add --background"})"}})
    EXPECT_EQ(agent_call(typed).arguments, arguments);
}

}  // namespace
}  // namespace rein::extensions
