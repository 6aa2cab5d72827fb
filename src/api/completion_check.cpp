#include "api/completion_check.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/code_fences.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

/// Splits a command into words, dropping a leading `cd` and the folder part of paths.
std::vector<std::string> words_of(std::string_view line) {
  static const RE2 moving(R"(^(\s*cd\s+\S+\s*(&&|;))+)");
  static const RE2 merges_streams(R"(\d*>&\d+)");
  static const RE2 word(R"([^\w.+-]*(?:[\w.~+-]*/)*([\w.+-]+))");
  std::string text(line);
  RE2::Replace(&text, moving, "");
  RE2::GlobalReplace(&text, merges_streams, "");
  re2::StringPiece rest(text);
  std::vector<std::string> words;
  for (std::string one; RE2::Consume(&rest, word, &one);)
    if (!one.starts_with('-') && one != "run") words.push_back(one);
  return words;
}

bool only_looks(const std::vector<std::string>& words) {
  return !words.empty() &&
         is_among(words[0],
                  "ls cat head tail find grep rg wc stat file which type pwd echo printf true cd");
}

/// The commands that must have passed for `line` to exit with 0. A pipe or a `;` hides the others,
/// unless all stages of the last pipeline are known to have passed.
std::vector<std::string> proven_by(std::string_view line, bool all_stages_passed = false) {
  static const RE2 no_operator(R"re('[^']*[;&|\n][^']*'|"[^"]*[;&|\n][^"]*"|\d*>&\d+|&>)re");
  std::string text(trim(line));
  RE2::GlobalReplace(&text, no_operator, "");
  text.erase(0, text.find_last_of(";\n") + 1);
  std::vector<std::string> parts;
  if (text.contains("||")) return parts;
  for (const std::string_view part : split(text, '&'))
    if (!trim(part).empty()) parts.emplace_back(part.substr(part.rfind('|') + 1));
  if (all_stages_passed)
    for (const std::string_view stage : split(split(text, '&').back(), '|'))
      parts.emplace_back(stage);
  return parts;
}

bool does_the_same(std::string_view later, const std::vector<std::string>& then, int exit_code) {
  const auto now = words_of(later);
  if (later.contains("--help") || later.contains("--version") ||
      (std::ranges::count(now, "install") > 0 && std::ranges::count(then, "install") == 0))
    return false;
  if (only_looks(now) || now.empty() || then.empty()) return false;
  if (exit_code == 127) return true;
  if (now[0] == then[0]) {
    // A run of all tests covers a single failed test, but a run of another test does not.
    if (now.size() == 1 && is_among(now[0], "pytest jest vitest mocha rspec phpunit ctest tox"))
      return true;
    const bool module =
        later.contains(" -m ") && now[0].starts_with("python") && now.size() > 2 && then.size() > 2;
    const std::size_t compared = module ? 3 : 2;
    return std::ranges::equal(now | std::views::take(compared), then | std::views::take(compared));
  }
  // Also accept the same script or file when another interpreter runs it.
  const bool runs =
      is_among(now[0], "sh bash dash zsh python python3 pytest node ruby perl php uv npx") ||
      trim(later).starts_with("./");
  return runs && std::ranges::any_of(then, [&](const std::string& word) {
           return (word.contains('.') || word == then[0]) && word.size() > 2 &&
                  std::ranges::count(now, word) > 0;
         });
}

std::string advice_after(const ToolOutput::EndedCommand& failed) {
  if (failed.exit_code == 127)
    return "That code means that the program was not found: check its name, or use another.";
  if (failed.exit_code == 126)
    return "That code means that it is not executable: use chmod +x, or run it through its "
           "interpreter.";
  return "Read its error, fix the cause and run it again, or end with BLOCKED: and why.";
}

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool has_word_starting(std::string_view text, std::string_view start) {
  for (auto at = text.find(start); at != std::string_view::npos; at = text.find(start, at + 1))
    if (at == 0 || !is_in_word(text[at - 1])) return true;
  return false;
}

}  // namespace

bool changes_nothing(std::string_view line) {
  static const RE2 may_act(R"([>`]|\$\(|<\(| -(delete|exec|ok|fprint|-pre))");
  static const RE2 between("[;&|\n]");
  std::string text(line);
  if (RE2::PartialMatch(text, may_act)) return false;
  RE2::GlobalReplace(&text, between, ";");
  return std::ranges::all_of(split(text, ';'), [](std::string_view part) {
    return trim(part).empty() || only_looks(words_of(part));
  });
}

Claim claim_in(std::string_view reply) {
  // After a request with a schema, a model often keeps answering in that JSON form.
  static const RE2 marker(R"((?m)(?:^|[.!] |"answer": *")[ \t*_`#]*(DONE|BLOCKED)[*_`]*:)");
  re2::StringPiece rest(reply);
  Claim claim = Claim::none;
  for (std::string word; claim != Claim::blocked && RE2::FindAndConsume(&rest, marker, &word);)
    claim = word == "DONE" ? Claim::done : Claim::blocked;
  return claim;
}

bool announces_action(std::string_view reply) {
  static const RE2 intent(
      R"((?i)\b(I(['’]ll| will|['’]m going to| am going to| need to)|let me|let['’]s|we(['’]ll| will| need to))"
      R"() +((now|first|then|next|also|just|go ahead and) +)*)"
      R"((run|creat|writ|edit|read|check|look|us|add|fix|updat|mak|open|search|execut|start|try|list|modif|chang|remov|delet|)"
      R"(install|commit|test|verif|inspect|examin|find|call|do|renam|mov|sav|implement|proceed|begin|see)(e|y)?\b)");
  static const RE2 offer(R"((?i)\b(if you|would you|do you want|shall I)\b|\?\s*$)");
  const auto lines = split(trim(reply), '\n');
  return RE2::PartialMatch(lines.back(), intent) && !RE2::PartialMatch(lines.back(), offer);
}

// These two run before the first request, which compiling patterns would delay.

bool is_question(std::string_view prompt) {
  const std::string text = lower(trim(prompt));
  for (const std::string_view negation : {"do not", "don't", "don’t", "never", "without"})
    for (const std::string_view verb : {"run", "execut"})
      if (has_word_starting(text, fmt::format("{} {}", negation, verb))) return true;
  const auto starts_with_any = [&](std::string_view openings) {
    return std::ranges::any_of(split(openings, ','), [&](std::string_view opening) {
      return text.starts_with(opening) && !is_in_word(text[opening.size()]);
    });
  };
  return !starts_with_any("please,can you,could you,would you,will you") &&
         (text.ends_with('?') ||
          starts_with_any(
              "how,what,why,which,who,when,where,explain,describe,show me how,give me,tell me"));
}

bool asks_for_change(std::string_view prompt) {
  constexpr std::string_view verbs =
      "add append change copy correct create delete edit fix implement make move refactor remove "
      "rename repair replace rewrite save set update write";
  const std::string text = lower(prompt);
  bool starts_clause = true;
  // A verb counts only if something follows it.
  for (std::size_t at = 0, end = 0; (end = text.find_first_of(" \t\r\n", at)) != std::string::npos;
       at = end + 1) {
    std::string_view word = std::string_view(text).substr(at, end - at);
    if (word.empty()) continue;
    if (starts_clause && is_among(word, verbs)) return true;
    starts_clause = std::string_view(".,:;").contains(word.back());
    word = {std::find_if_not(word.rbegin(), word.rend(), is_in_word).base(), word.end()};
    starts_clause = starts_clause || is_among(word, "and then please");
  }
  return false;
}

bool resolves(std::string_view later, const ToolOutput::EndedCommand& failed,
              bool all_stages_passed) {
  if (trim(later) == trim(failed.line)) return true;
  if (only_looks(words_of(failed.line)) && failed.line.find_first_of("&;|>\n") == std::string::npos)
    return true;
  const std::vector<std::string> parts = proven_by(failed.line);
  auto then = words_of(parts.empty() ? failed.line : parts.back());
  if (!failed.failed_stage.empty()) then = words_of(failed.failed_stage);
  return std::ranges::any_of(proven_by(later, all_stages_passed), [&](const std::string& part) {
    return does_the_same(part, then, failed.exit_code) ||
           does_the_same(part, words_of(failed.line), failed.exit_code);
  });
}

std::optional<Objection> action_not_taken(std::string_view reply, const RunState& run_state,
                                          bool task) {
  // After real work, a shell block in the middle of the final reply is advice for the user.
  const bool has_block = !shell_blocks(reply).empty() && claim_in(reply) == Claim::none;
  if (has_block && (task || run_state.tools_run == 0 || trim(reply).ends_with("```")))
    return Objection{"shell_block", "the commands in the reply were only text, and did not run",
                     "If they are yours to run, use the bash tool.", true};
  if (announces_action(reply))
    return Objection{"announced_action", "an action was announced, and not taken",
                     "Make the tool call now.", true};
  return std::nullopt;
}

std::optional<Objection> against_ending(Claim claim, std::string_view reply,
                                        const RunState& run_state) {
  if (auto objection = action_not_taken(reply, run_state, true)) return objection;
  if (run_state.tools_run == 0)
    return Objection{"no_tool", "no tool has run, so nothing has been done",
                     "Do the task with a tool call now.", true};
  if (!run_state.unresolved.empty()) {
    const ToolOutput::EndedCommand& failed = run_state.unresolved.back();
    return Objection{"failed_command",
                     fmt::format("`{}` failed with exit code {}, and was never resolved",
                                 excerpt(failed.line, 200), failed.exit_code),
                     advice_after(failed), true};
  }
  if (!run_state.unwritten.empty())
    return Objection{"failed_change",
                     fmt::format("the change to {} failed, and was never made",
                                 excerpt(run_state.unwritten, 200)),
                     "Read the file and make the change again, or end with BLOCKED: and why.",
                     true};
  if (claim == Claim::none)
    return Objection{
        "no_ending", "the reply did not end the task",
        "Go on with a tool call, or answer with DONE: and what you did, or BLOCKED: and why.",
        true};
  return std::nullopt;
}

}  // namespace rein
