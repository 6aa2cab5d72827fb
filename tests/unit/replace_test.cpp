#include "tools/replace.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "support.hpp"

namespace rein::tools {
namespace {

std::string edited(std::string_view bytes, std::string_view old, std::string_view with,
                   bool all = false) {
  const auto replaced = replace(bytes, {old, with, all}, "f");
  return replaced ? replaced->text : replaced.error().text();
}

TEST(Replace, MatchesAcrossLineEndsAndKeepsThem) {
  EXPECT_EQ(edited("a\r\nb\nc\r\nd\n", "a\nb\nc", "A\nb\nC"), "A\r\nb\nC\r\nd\n");
  EXPECT_EQ(edited("a\r\nb\r\n", "a", "a\nnew"), "a\r\nnew\r\nb\r\n");
  EXPECT_EQ(edited("a\nb\n", "a\r\nb", "x\r\ny"), "x\ny\n");
  EXPECT_EQ(edited("a\r\nb;a\nb;", "a\nb", "x\ny", true), "x\r\ny;x\ny;");
}

TEST(Replace, KeepsQuotedLinesThatAreNotUtf8AndNeverMovesTheirBytes) {
  EXPECT_EQ(edited("one\ncaf\xE9\ntwo", "one\ncaf\uFFFD\ntwo", "1\ncaf\uFFFD\n2"), "1\ncaf\xE9\n2");
  EXPECT_TRUE(edited("a=\xE9\nb=\xFC", "a=\uFFFD\nb=\uFFFD", "b=\uFFFD\na=\uFFFD")
                  .starts_with("f is not UTF-8"));
}

TEST(Replace, KeepsTheFinalNewlineAsFound) {
  EXPECT_EQ(edited("a\nb\n", "b\n", "c"), "a\nc\n");
  EXPECT_EQ(edited("a\nb", "b", "c\n"), "a\nc");
  EXPECT_EQ(edited("a\nb", "b\n", "c\n"), "a\nc");
  EXPECT_EQ(edited("a\nb\n", "b\n", ""), "a\n");
  EXPECT_EQ(edited("a\nb", "b", "b\n"), "a\nb\n") << "unless adding it is the whole edit";
}

TEST(Replace, TranslatesIndentationWhenNothingMatchesExactly) {
  EXPECT_EQ(edited("f {\n\tif x {\n\t\ty  \n\t}\n}\n", "    if x {\n        y\n    }",
                   "    if x {\n        y\n        if z {\n            w\n        }\n    }"),
            "f {\n\tif x {\n\t\ty  \n\t\tif z {\n\t\t\tw\n\t\t}\n\t}\n}\n");
  EXPECT_EQ(edited("def f():\n    a\n    b\n", "a\nb", "if c:\n    a\nb"),
            "def f():\n    if c:\n        a\n    b\n");
  EXPECT_EQ(edited("all:\r\n\tcc a\r\n", "  cc a\n", "  cc b\n  cc c\n"),
            "all:\r\n\tcc b\r\n\tcc c\r\n");
  EXPECT_EQ(edited("x\n    a\n", "\ta", "\tif b:\n\t\ta"), "x\n    if b:\n        a\n");
  EXPECT_EQ(edited("x\n\ta\ny\n", "    a\n", ""), "x\ny\n");
}

TEST(Replace, DoesNotTakePartOfTheIndentationForAnExactMatch) {
  EXPECT_EQ(edited("def f():\n        return 1\n", "    return 1", "    x = 2\n    return x"),
            "def f():\n        x = 2\n        return x\n");
}

TEST(Replace, PrefersAnExactMatchToALooseOne) {
  EXPECT_EQ(edited("\ta\n\tb\n  a\n  b\n", "  a\n  b", "  c"), "\ta\n\tb\n  c\n");
}

TEST(Replace, RefusesToGuess) {
  EXPECT_TRUE(edited("a\nb\na\n", "a", "c")
                  .starts_with("`old` matches more than one place in f (lines 1, 3)"));
  EXPECT_TRUE(edited("aaa", "aa", "b").starts_with("`old` matches more than one place"));
  EXPECT_TRUE(
      edited("\ta\n\t\ta\n", "  a", "  b", true).starts_with("`old` matches more than one place"));
  EXPECT_TRUE(edited("if a:\n\tb\nc\n", "  b\n  c", "  d").starts_with("f does not contain `old`"));
  EXPECT_TRUE(edited("a", "", "b").starts_with("`old` is empty"));
}

TEST(Replace, ShowsTheClosestLines) {
  EXPECT_EQ(
      edited("import os\ndef total(items):\n\treturn sum(items)\nmain()\n",
             "def total(item):\n  return sum(item)", "x"),
      "f does not contain `old`. Copy the text exactly. The closest lines, from line 2, are:\n"
      "def total(items):\n\treturn sum(items)");
}

TEST(Replace, ChangesWhatTheModelSeesAsAskedAndNoByteOutsideTheMatch) {
  const auto seen = [](std::string_view bytes) {
    return utf8::repair(replace_all(bytes, "\r\n", "\n"));
  };
  Dice dice(7);
  const auto bytes = [&] {
    return dice.text({"a", "é", "è", " ", "\t", "\n", "\r\n", "\xE9", "\uFFFD"}, 10);
  };
  for (int i = 0; i < 5000; ++i) {
    const std::string before = bytes();
    // A match that starts inside indentation is re-indented, which has a test of its own.
    const std::string inside =
        std::string(dice.pick({"a", "é", "\n", "\r\n", "\xE9"})) + bytes() + "<>" + bytes();
    const std::string after = bytes() + ".";
    const std::string with = seen(bytes());
    const std::string got = edited(before + inside + after, seen(inside), with);
    const bool is_utf8 = !(before + inside + after).contains('\xE9');
    if (!is_utf8 && got.starts_with("f is not UTF-8")) continue;
    ASSERT_EQ(seen(got), seen(before) + with + seen(after)) << "case " << i;
    ASSERT_TRUE(got.starts_with(before) && got.ends_with(after)) << "case " << i;
  }
}

}  // namespace
}  // namespace rein::tools
