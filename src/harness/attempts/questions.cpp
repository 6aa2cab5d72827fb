#include "harness/attempts/questions.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/shell/command_classifier.hpp"
#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "harness/attempts/command_hints.hpp"
#include "harness/attempts/exact_operations.hpp"
#include "harness/project_brief.hpp"

namespace rein::harness {
namespace {

using Topic = StepContext::Topic;

/// Whether a command does something that the request does not ask for.
bool is_invented(std::string_view line, const Step& step, bool about_git) {
  std::string action;
  if (RE2::PartialMatch(line, R"(^git (\S+))", &action)) {
    if (is_among(action, "status log diff show") && !line.contains('>') && !line.contains('|'))
      return true;
    if (is_among(action, "push pull fetch remote init clone config"))
      return !has_word(lower(step.text), action);
    return !about_git && is_among(action, "add commit");
  }
  if (RE2::PartialMatch(line, R"(^(?:sudo )?(?:apt|apt-get|brew|pip3?|npm) (install))", &action))
    return !has_phrase(step.text, "install");
  return RE2::PartialMatch(line,
                           R"(^(nano|vim?|emacs|code|less|more) |^cd (/|~|\.$|path/)|^exit\b)");
}

Question commands_question(const StepContext& context, const std::vector<std::string>& done,
                           ProjectView& project) {
  const bool about_git = context.topic == Topic::git;
  Question question{.language = "bash", .most_tokens = 200, .error_prone = !about_git};
  if (!about_git || std::ranges::any_of(context.paths, [&](const NamedPath& one) {
        return !project.git_state().dirty.contains(one.path);
      }))
    add_part(question.context, describe_files(context, project));
  if (about_git) add_part(question.context, describe_git(context, project));
  if (context.topic == Topic::data)
    add_part(question.context, describe_definitions(context) + describe_data(context, project));
  if (context.topic == Topic::edit)
    add_part(question.context, describe_code(context, project, 1200));
  const Hint hint = command_hint_for(context, "bash");
  question.has_reliable_hint =
      hint.reliable &&
      !has_phrase(context.step.action_wording, "exact\\w*|only|except|not|neither|whole");
  question.instruction =
      hint.text + "Write only the shell commands for this task, with no comments.";
  question.calls_for = [&context, &project, about_git, done](std::string_view block) {
    std::string commands =
        clean_commands(replace_all(block, " /path/to/", " "), context.step, about_git, done);
    if (commands.empty() || has_placeholder(commands, context.step)) return Calls();
    // Recursive deletion needs approval, so use a plain `rm` for a single file.
    if (std::string path;
        RE2::FullMatch(commands, R"(rm -[rfR]+ ([\w./-]+))", &path) && project.is_file(path))
      commands = "rm " + path;
    // The exit code is the only evidence of a remote command's result, so a pipe must not hide it.
    if (commands.contains('|') && shell::acts_remotely(shell::unwrap(shell::parse(commands))))
      commands.insert(0, "set -o pipefail\n");
    return run_command(commands.contains('\n') ? "set -e\n" + commands : commands);
  };
  return question;
}

Question commit_message_question(const std::string& command, const StepContext& context,
                                 ProjectView& project) {
  return {.context = describe_git(context, project),
          .instruction = "Write only a short commit message that says what changed.",
          .language = "text",
          .one_line = true,
          .most_tokens = 40,
          .calls_for =
              [command](std::string_view block) {
                const std::string_view message = trim(split(trim(block), '\n')[0]);
                return message.empty() || message.starts_with("git ")
                           ? Calls()
                           : run_command(command + shell::quote(message));
              },
          .allowance = {.exact = true}};
}

/// Returns the one new file that a step computes; empty unless there is exactly one.
std::string result_file(const StepContext& context) {
  const auto is_new = [](const NamedPath& one) {
    return one.is_result && !one.exists && !one.folder;
  };
  return context.topic == Topic::data && std::ranges::count_if(context.paths, is_new) == 1
             ? std::ranges::find_if(context.paths, is_new)->path
             : "";
}

Question script_question(const StepContext& context, ProjectView& project) {
  Question question{.language = "python",
                    .most_tokens = context.topic == Topic::data ? 400UL : 200UL};
  add_part(question.context, describe_files(context, project));
  if (context.topic == Topic::data)
    add_part(question.context, describe_definitions(context) + describe_data(context, project));
  question.instruction = command_hint_for(context, "python").text +
                         "Write only a Python script for this task, with no comments.";
  question.calls_for = [result = result_file(context)](std::string_view block) {
    if (trim(block).empty() || block.contains("END_OF_SCRIPT")) return Calls();
    const bool only_prints = !result.empty() && !block.contains(base_name(result));
    return run_command(fmt::format("python3 -B - {}<<'END_OF_SCRIPT'\n{}{}END_OF_SCRIPT",
                                   only_prints ? ">" + shell::quote(result) + " " : "",
                                   forgotten_imports(block, block), block));
  };
  return question;
}

}  // namespace

std::string clean_commands(std::string_view block, const Step& step, bool about_git,
                           const std::vector<std::string>& done) {
  // The lines of a here-document or multi-line string are not commands, so keep such a block whole.
  if (block.contains("<<") || std::ranges::any_of(split_lines(block), [](std::string_view line) {
        return !trim(line).starts_with('#') &&
               (std::ranges::count(line, '"') % 2 != 0 || line.ends_with('\\') ||
                (std::ranges::count(line, '\'') % 2 != 0 && !line.contains('"')));
      }))
    return std::string(trim(block));
  std::vector<std::string> kept;
  for (std::string_view line : split_lines(block)) {
    if (line.starts_with("$ ")) line.remove_prefix(2);
    if (line.starts_with("sudo ") && !has_phrase(step.text, "sudo")) line.remove_prefix(5);
    // Split only a plain `&&` chain that has no `&&` inside quotes.
    static const RE2 quoted(R"("[^"]*"|'[^']*')");
    std::string bare(line);
    RE2::GlobalReplace(&bare, quoted, "");
    const bool chain = bare.find_first_of("|;(") == std::string::npos &&
                       std::ranges::count(bare, '&') == std::ranges::count(line, '&');
    const std::string text = chain ? replace_all(line, " && ", "\n") : std::string(line);
    for (const std::string_view command : split(text, '\n'))
      if (!trim(command).empty() && !trim(command).starts_with('#') &&
          !is_invented(command, step, about_git) &&
          (command.starts_with("cd ") || std::ranges::count(done, command) == 0))
        kept.emplace_back(command);
  }
  return join(kept, "\n");
}

std::vector<Question> questions_for(const StepContext& context, const std::string& failure,
                                    const std::vector<std::string>& done,
                                    const std::vector<std::string>& changed, ProjectView& project) {
  std::vector<Question> all;
  if (context.topic == Topic::git && context.step.verb == "commit" &&
      std::ranges::all_of(context.values(), [&](const Mention* value) {
        return value->text == project.git_state().branch;
      }))
    if (const auto command = commit_command(context, changed, project))
      all.push_back(commit_message_question(*command, context, project));
  if (context.topic == Topic::edit) all = edit_questions(context, failure, changed, project);
  const bool spreads = has_phrase(context.step.wording, phrases::everywhere);
  // Offer no shell question here: a small model's `sed` changes too much, and without a target it
  // could only guess.
  if (context.topic == Topic::edit &&
      (all.empty()
           ? context.paths.empty() && context.patterns.empty() && failure.empty() && !spreads
           : !spreads || all[0].one_line || all[0].allowance.wrote_code))
    return all;
  all.push_back(commands_question(context, done, project));
  if ((context.topic == Topic::data || context.topic == Topic::files) &&
      !has_phrase(context.step.verb, phrases::running) && project.has_program("python3")) {
    all.push_back(script_question(context, project));
    // Try Python first for tables and JSON, whose quoting and nesting break an awk one-liner.
    if (context.topic == Topic::data &&
        has_phrase(all[0].context + context.step.text, "csv|json|jsonl|tsv|ini|yaml"))
      std::swap(all[0], all[1]);
  }
  return all;
}

}  // namespace rein::harness
