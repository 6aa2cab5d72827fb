#include <gmock/gmock.h>

#include <random>

#include "base/diff.hpp"
#include "base/term/key_decoder.hpp"
#include "base/term/text_width.hpp"
#include "base/text.hpp"
#include "frontends/terminal/editor.hpp"
#include "frontends/terminal/markdown.hpp"
#include "frontends/terminal/transcript_blocks.hpp"

namespace rein {
namespace {

using term::Key;
using testing::ElementsAre;
using Texts = std::vector<std::string>;

Texts plain(const term::Lines& lines) {
  Texts texts;
  texts.reserve(lines.size());
  for (const term::Line& line : lines) texts.push_back(line.plain());
  return texts;
}

std::string random_text(std::mt19937& random, const Texts& parts, std::size_t most) {
  std::string text;
  for (std::size_t left = random() % most; left > 0; --left) text += parts[random() % parts.size()];
  return text;
}

TEST(Width, CountsGlyphsAsTerminalsDo) {
  for (const char* wide : {"日", "🙂", "👩‍👩‍👧", "🇩🇪", "❤️"})
    EXPECT_EQ(term::width_of(wide), 2U) << wide;
  EXPECT_EQ(term::width_of("e\u0301"), 1U);
  EXPECT_EQ(term::last_glyph_bytes("a🇩🇪🇫🇷"), 8U);
}

TEST(Line, WrapsWithinItsWidthAndLosesOnlySpaces) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const term::Line line(
        random_text(random, {"a", "word", " ", "日本", "🙂", "\t", "\x1b[", "\xff"}, 40));
    const std::size_t width = 2 + (random() % 20);
    const term::Lines rows = line.wrap(width);
    for (const term::Line& row : rows) ASSERT_LE(row.width(), width);
    ASSERT_EQ(replace_all(join(plain(rows), ""), " ", ""), replace_all(line.plain(), " ", ""));
    ASSERT_LE(line.clip(width).width(), width);
    ASSERT_FALSE(line.encode(true).contains('\x1b'));
  }
}

TEST(KeyDecoder, TakesANegativeCodeForNoKey) {
  EXPECT_EQ(term::KeyDecoder().feed("\x1b[-44u\x1b[27;1;-44~"), std::vector<Key>{});
}

TEST(KeyDecoder, GivesTheSameKeysWhereverTheBytesAreSplit) {
  constexpr std::string_view wire =
      "é\x1b[1;5D\x1b[200~a\r\n\x1b[Ab\x1b[201~\x1b[?1;2c\x1b\r\x1b[13;2u\x1bOH\x03";
  const std::vector<Key> want{
      {Key::Kind::typed, "é"}, {.text = "ctrl+left"},   {Key::Kind::pasted, "a\n\x1b[Ab"},
      {.text = "alt+enter"},   {.text = "shift+enter"}, {.text = "home"},
      {.text = "ctrl+c"}};
  for (std::size_t cut = 0; cut <= wire.size(); ++cut) {
    term::KeyDecoder decoder;
    std::vector<Key> got = decoder.feed(wire.substr(0, cut));
    std::ranges::move(decoder.feed(wire.substr(cut)), std::back_inserter(got));
    EXPECT_EQ(got, want) << "split at byte " << cut;
  }
}

TEST(Editor, KeepsItsTextValidAndItsCursorInViewUnderAnyKeys) {
  const Texts names{"left",   "right",  "up",     "down",   "backspace", "delete",
                    "alt+b",  "alt+f",  "alt+d",  "ctrl+w", "ctrl+u",    "ctrl+k",
                    "ctrl+y", "ctrl+t", "ctrl+_", "home",   "end"};
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    terminal::Editor editor;
    const std::size_t width = 8 + (random() % 20);
    for (int step = 0; step < 60; ++step) {
      editor.insert(random_text(random, {"ab", " ", "\n", "日", "e\u0301", "\t", "\x1b"}, 4));
      editor.handle({.text = names[random() % names.size()]}, width - 2);
      const term::LiveArea frame = editor.render(term::Line("› "), width, 3);
      ASSERT_FALSE(term::Line(editor.text()).plain().contains("\uFFFD"));
      ASSERT_LT(frame.cursor->row, frame.lines.size());
      ASSERT_LT(frame.cursor->column, width);
    }
  }
}

TEST(Markdown, ShowsListsQuotesLinksAndCode) {
  const terminal::TextBlock prose{
      "Intro:\n1. one two three four\n   - inner\n\n   ```c\n   x;\n   ```\n2. [a](http://b)\n\n> "
      "said\n\nvector<int> &amp;"};
  EXPECT_THAT(plain(render(prose, 16, terminal::Detail::folded)),
              ElementsAre("Intro:", "1. one two three", "   four", "   • inner", "   x;",
                          "2. a (http://b)", "", "│ said", "", "vector<int> &"));
}

TEST(Markdown, TurnsATableThatCannotFitIntoLists) {
  constexpr std::string_view table = "|first column|second column|\n|-|-|\n|some long text|b|\n";
  EXPECT_THAT(plain(terminal::render_markdown(table, 25)),
              ElementsAre("first         second", "column        column",
                          "───────────   ───────────", "some long     b", "text"));
  EXPECT_THAT(plain(terminal::render_markdown(table, 18)),
              ElementsAre("first column: some", "long text", "second column: b"));
}

TEST(MarkdownStream, GivesTheSameLinesHoweverTheTextArrives) {
  const Texts parts{"word ", "\n", "\n\n", "```",     "```py\n", "- ", "1. ",
                    "  ",    "**", "# ",   "|a|b|\n", "|-|-|\n", "> ", "日"};
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    terminal::MarkdownStream stream;
    term::Lines lines;
    std::string all;
    for (int piece = 0; piece < 12; ++piece) {
      const std::string text = random_text(random, parts, 5);
      append(lines, stream.feed(text, 20));
      std::ignore = stream.unfinished(20);
      all += text;
    }
    append(lines, stream.unfinished(20));
    ASSERT_EQ(plain(lines), plain(render(terminal::TextBlock{all}, 20, terminal::Detail::folded)))
        << all;
  }
}

TEST(MarkdownStream, HoldsBackLittleOfALongReply) {
  for (const std::string_view piece : {"word ", "line\n", "- item\n", "日"}) {
    terminal::MarkdownStream stream;
    for (int i = 0; i < 20'000; ++i) std::ignore = stream.feed(piece, 80);
    EXPECT_LT(stream.unfinished(80).size(), 2000U) << piece;
  }
}

TEST(UnifiedDiff, TurnsTheOldTextIntoTheNew) {
  std::mt19937 random(4);
  const Texts lines{"a\n", "b\n", "c\n", "same\nsame\nsame\nsame\nsame\nsame\nsame\n"};
  for (int round = 0; round < 500; ++round) {
    const std::string before = random_text(random, lines, 12);
    const std::string after = random_text(random, lines, 12);
    const auto old = split_lines(before);
    const std::string diff = unified_diff(before, after);
    std::string made;
    std::size_t at = 0;
    const auto copy_until = [&](std::size_t end) {
      for (; at < end; ++at) made.append(old.at(at)).append("\n");
    };
    for (const std::string_view line : split_lines(diff)) {
      if (line[0] == '@') copy_until(std::max(std::stoul(std::string(line.substr(4))), 1UL) - 1);
      if (line[0] == ' ' || line[0] == '-') {
        ASSERT_EQ(old.at(at++), line.substr(1));
      }
      if (line[0] == ' ' || line[0] == '+') made.append(line.substr(1)).append("\n");
    }
    copy_until(old.size());
    ASSERT_EQ(made, after) << diff;
  }
}

}  // namespace
}  // namespace rein
