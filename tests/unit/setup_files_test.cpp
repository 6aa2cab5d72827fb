#include "api/prompt_template.hpp"
#include "base/markdown_spans.hpp"
#include "base/shell/parse.hpp"
#include "config/front_matter.hpp"
#include "support.hpp"

namespace rein {
namespace {

TEST(MarkdownSpans, KeepAllOfATextThatHasNoCommand) {
  Dice dice(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string text =
        dice.text({"`", "```", "~~~", "\n", " ", "a", "@b", "<!--", "-->", "é"}, 20);
    std::string joined;
    for (const markdown::SourceSpan& span : markdown::spans_of(text)) joined += span.text;
    ASSERT_EQ(joined, text);
  }
}

TEST(FrontMatter, ABrokenKeyLeavesTheOthersAndTheBodyAlone) {
  Dice dice(2);
  for (int round = 0; round < 500; ++round) {
    const std::string noise =
        dice.text({"[", "]", "{", "\"", "'", ": ", "*", "&a", ">", "\n  "}, 10);
    const config::MarkdownFile file(
        "---\nhint: " + noise + "\ndescription: >\n  One\n  two.\ntools: [A, B(c, d)]\n---\nBody");
    std::ignore = file.text("hint");
    std::ignore = file.list("hint");
    ASSERT_EQ(file.text("description"), "One two.") << noise;
    ASSERT_EQ(file.list("tools"), (std::vector<std::string>{"A", "B(c, d)"})) << noise;
    ASSERT_EQ(file.body(), "Body") << noise;
  }
}

TEST(PromptTemplate, AnArgumentIsOneWordOfACommandInAnyQuotes) {
  Dice dice(3);
  for (int round = 0; round < 500; ++round) {
    const std::string word =
        "x" + dice.text({";", "$(a)", "!`b`", "'", "\"", "\\", "|", "*", "@c", "$1", "a"}, 6);
    for (const std::string slot : {"$ARGUMENTS", "\"$ARGUMENTS\"", "'$ARGUMENTS'"}) {
      const FilledTemplate filled = fill_template({.body = "!`echo " + slot + "`"}, word);
      ASSERT_EQ(filled.parts.size(), 2U) << word;
      const shell::Script script = shell::parse(filled.parts.back().text);
      ASSERT_EQ(script.commands.size(), 1U) << word;
      ASSERT_EQ(script.commands[0].words.size(), 2U) << word;
      ASSERT_EQ(script.commands[0].words[1].text, word);
    }
    ASSERT_FALSE(fill_template({.body = "See $ARGUMENTS"}, " @a !`b` " + word).needs_tools());
  }
}

}  // namespace
}  // namespace rein
