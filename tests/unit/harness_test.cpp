#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"
#include "harness/attempts/apply_block.hpp"
#include "harness/attempts/example_checks.hpp"
#include "harness/attempts/questions.hpp"
#include "harness/attempts/test_failure.hpp"
#include "harness/request_parser.hpp"

namespace rein::harness {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> steps_of(std::string_view text) {
  std::vector<std::string> texts;
  for (const Step& step : parse_request(text).steps) texts.push_back(step.text);
  return texts;
}

TEST(ParsedRequest, IsSplitAtEachNewThingToDo) {
  EXPECT_THAT(steps_of("Copy a.ini to b.ini, then change `x` to `y` in the copy. Keep a.ini."),
              ElementsAre("Copy a.ini to b.ini.", "change `x` to `y` in the copy. Keep a.ini."));
  EXPECT_THAT(steps_of("- delete a.txt\n- commit"), ElementsAre("delete a.txt", "commit"));
  EXPECT_THAT(steps_of("Fix the typo in a.md in a new commit."),
              ElementsAre("Fix the typo in a.md.", "Commit that change."));
  EXPECT_THAT(steps_of("Add x to a.txt and rerun the index script."),
              ElementsAre("Add x to a.txt", "rerun the index script."));
  EXPECT_THAT(steps_of("Copy a.txt to b.txt. In the copy only, replace `x` with `y`."),
              ElementsAre("Copy a.txt to b.txt.", "In the copy only, replace `x` with `y`."));
  EXPECT_THAT(steps_of("Fix `f`, and add a regression test."),
              ElementsAre("Fix `f`.", "add a regression test."));
}

TEST(ParsedRequest, StaysWholeWhereALaterVerbOnlyDescribesTheFirst) {
  for (const char* text :
       {"Count the lines of a.log and write the number to n.txt.",
        "Implement `f` in a.py: strip the ends, and replace spaces with `-`.",
        "Rename `f` to `g` and update everything that uses it.",
        "Stash my changes and make no commit.", "Make `f` append; reset must still empty the file.",
        "I want to retire `f`. Write its callers to a.txt.",
        "Write the paths to a.txt. Give one per line, with no leading `./`.",
        "Commit a.md with the message \"Fix it. Then delete b.md\"."})
    EXPECT_THAT(steps_of(text), ElementsAre(text));
}

TEST(ParsedRequest, AnyTextIsReadWithoutHarm) {
  const std::vector<std::string> pieces{"`",    "'",   "\"",  "“",  "(",    ")",  "f(1)",  ".",
                                        ",",    "\n",  " ",   " ",  "and ", "in", "a.py",  "'s",
                                        "fix ", "to ", "```", "- ", "\xFF", "é",  "commit"};
  std::mt19937 chance(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (std::size_t left = chance() % 14; left > 0; --left)
      text += pieces[chance() % pieces.size()];
    for (const Step& step : parse_request(text).steps) {
      EXPECT_FALSE(step.clauses.empty()) << text;
      for (const Example& example : examples_in(step)) EXPECT_TRUE(text.contains(example.code));
    }
  }
}

TEST(Examples, TakeTheWantedValueAndNotTheComplaint) {
  const auto wanted = [](std::string_view text) {
    std::vector<std::string> all;
    for (const Example& one : examples_in(parse_request(text).steps.at(0)))
      all.push_back(fmt::format("{} {}{}", one.code, one.result, one.raises));
    return all;
  };
  EXPECT_THAT(wanted("`f(2)` returns 3 instead of 4."), ElementsAre("f(2) 4"));
  EXPECT_THAT(wanted("f(2) gives 3 but should give 4"), ElementsAre("f(2) 4"));
  EXPECT_THAT(wanted("Add f, so that `f('a b') == 'a-b'`."), ElementsAre("f('a b') 'a-b'"));
  EXPECT_THAT(wanted("`f(-1)` must raise `ValueError`."), ElementsAre("f(-1) ValueError"));
  EXPECT_THAT(wanted("`python3 a.py` should print `7`."), ElementsAre("python3 a.py 7"));
  EXPECT_THAT(wanted("Add `f(hours)` that returns 3."), IsEmpty());
  EXPECT_THAT(wanted("Fix it, but don't run `make deploy`."), IsEmpty());
}

TEST(Splice, AFunctionBringsWhatItNeedsAndNothingElse) {
  const std::string text =
      "\"\"\"Doc.\"\"\"\n\n\nclass A:\n    def f(self):\n        pass\n\n\ndef g():\n    pass\n";
  const std::vector<Definition> all = definitions_in(split_lines(text));
  EXPECT_EQ(replace_functions("a.py", text, std::span(all).subspan(1, 1),
                              "import os\ndef f(self):\n    return re.escape('.')\n\ndef g():\n    "
                              "return 1\nprint(f())\n"),
            "\"\"\"Doc.\"\"\"\n\nimport re\n\n\nclass A:\n    def f(self):\n        return "
            "re.escape('.')\n\n\ndef g():\n    pass\n");
}

TEST(Splice, ANewFunctionIsExportedLikeTheOthers) {
  EXPECT_EQ(add_functions("a.js", "function f() {\n}\n\nmodule.exports = { f };\n", {},
                          "function g() {\n}\n"),
            "function f() {\n}\n\nfunction g() {\n}\n\nmodule.exports = { f, g };\n");
}

TEST(Splice, AnEditNamesOnePlaceAndGivesTheNewText) {
  std::mt19937 chance(2);
  const auto some_lines = [&] {
    std::string text = "a";
    for (std::size_t left = chance() % 12; left > 0; --left) text += "ab\n\n"[chance() % 4];
    return text;
  };
  for (int round = 0; round < 3000; ++round) {
    std::string text = some_lines();
    const std::string wanted = some_lines();
    for (const FunctionCall& call : change_file("a", text, wanted)) {
      const std::string old = json::View(call.arguments.at("old")).string();
      ASSERT_EQ(text.find(old), text.rfind(old)) << text << " to " << wanted;
      text.replace(text.find(old), old.size(), json::View(call.arguments.at("new")).text());
    }
    EXPECT_EQ(text, wanted);
  }
}

TEST(Commands, LoseOnlyWhatTheRequestHasNoWordOf) {
  const ParsedRequest request = parse_request("Move a.txt to b.txt.");
  const auto clean = [&](std::string_view block) {
    return clean_commands(block, request.steps.at(0), false, {"mkdir old"});
  };
  EXPECT_EQ(clean("# Move\n$ mkdir old\nsudo mv a b && git add . && git push\nnano b\n"), "mv a b");
  EXPECT_EQ(clean("cat >a <<E\n# kept\ngit push\nE\n"), "cat >a <<E\n# kept\ngit push\nE");
  EXPECT_EQ(clean("echo 'a && b' >c\n"), "echo 'a && b' >c");
}

TEST(Failure, NamesTheTestsOfEachRunner) {
  EXPECT_THAT(
      failed_tests(
          "FAIL: a (t.T.a)\nFAILED t.py::b - assert\nnot ok 2 - c d\n--- FAIL: E (0s)\nok 1 - f\n"),
      ElementsAre("E", "a", "b", "c d"));
}

}  // namespace
}  // namespace rein::harness
