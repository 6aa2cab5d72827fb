#include "tools/pipeline_status.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <ranges>
#include <span>

#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"
#include "tools/command_runner.hpp"

namespace rein::tools {
namespace {

using Stages = std::vector<shell::Command>;

std::vector<Stages> pipelines_of(const shell::Script& script) {
  std::map<std::size_t, Stages> by_number;
  for (const shell::Command& command : script.commands)
    by_number[command.pipeline].push_back(command);
  std::vector<Stages> all;
  for (Stages& stages : std::views::values(by_number)) all.push_back(std::move(stages));
  return all;
}

/// Whether `code` is the command's answer, such as "no match" or "they differ". find exits with 1
/// if it could not enter some folder, and xargs with 123 if any of its commands exited with 1.
bool is_answer(const shell::Command& command, int code) {
  static const RE2 asks(
      R"(^(?:(?:xargs|timeout|env|sudo) (?:\S+ )*?)?(?:\S*/)?)"
      R"((?:[efzp]?grep|rg|ag|diff|cmp|find|which|test|\[|git (?:\S+ )*?(?:grep|diff))(?: |$))");
  shell::Command bare = command;
  bare.assignments.clear();
  return (code == 1 || code == 123) && RE2::PartialMatch(bare.text(), asks);
}

/// Whether the command may have stopped reading before the end of its input.
bool may_stop_early(const shell::Command& command, bool is_last, std::string_view output) {
  static const RE2 counts_lines(R"(head(?: (?:-n ?|-)(\d+))?)");
  static const RE2 stops(R"(^(?:head\b|(?:[ef]?grep|rg) (?:.* )?-[a-zA-Z]*[qm]|sed .*\dq))");
  const std::string text = command.text();
  if (std::string count; is_last && RE2::FullMatch(text, counts_lines, &count))
    return std::ranges::count(output, '\n') >= parse_integer(count).value_or(10) ||
           output.contains("[Output cut: ");
  return RE2::PartialMatch(text, stops);
}

void add_note(std::string& text, std::string_view note) {
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  text += note;
}

/// Whether `printed`, which the shell gave, is that command of the line.
bool is_printed_as(const shell::Command& command, const std::string& printed) {
  const shell::Script script = shell::parse(printed);
  // The shell prints a substitution in its own layout, so only the literal words are compared.
  const auto same = [](const shell::Word& a, const shell::Word& b) {
    return a == b || (a.dynamic && b.dynamic && a.text.contains("$(") && b.text.contains("$("));
  };
  return !script.commands.empty() &&
         std::ranges::equal(script.commands.back().words, command.words, same);
}

/// One run of a pipeline.
struct PipelineRun {
  const Stages* stages = nullptr;  ///< Null if a code cannot be tied to one command.
  std::span<const int> codes;
};

/// Finds the pipeline of the line that the shell has reported. Returns nothing for a repeat.
std::optional<PipelineRun> identify(const PipelineCodes& ended,
                                    const std::vector<Stages>& written) {
  for (const Stages& stages : written)
    if (std::ranges::equal(stages, ended.commands, is_printed_as))
      return PipelineRun{&stages, ended.codes};
  // With a group or a loop among the stages, only the last command says which pipeline it is.
  std::vector<const Stages*> ending_alike;
  bool may_be_unfinished = false;
  for (const Stages& stages : written)
    for (const shell::Command& stage : stages) {
      if (ended.commands.empty() || !is_printed_as(stage, ended.commands.back())) continue;
      if (&stage != &stages.back())
        may_be_unfinished = true;
      else if (stages.size() == ended.codes.size())
        ending_alike.push_back(&stages);
    }
  if (ending_alike.size() == 1 && !(ended.may_be_repeat && may_be_unfinished))
    return PipelineRun{ending_alike.front(), ended.codes};
  if (ended.may_be_repeat) return std::nullopt;
  return PipelineRun{nullptr, ended.codes};
}

/// Whether both run the same commands. With a variable, as in a loop, they may differ.
bool is_same_work(const PipelineRun& a, const PipelineRun& b) {
  const auto same = [](const shell::Command& one, const shell::Command& other) {
    return one.words == other.words && std::ranges::none_of(one.words, &shell::Word::dynamic);
  };
  return a.stages != nullptr && b.stages != nullptr &&
         std::ranges::equal(*a.stages, *b.stages, same);
}

/// Whether the line can act on an exit code, so that a failure may be what it expects.
bool tests_exit_codes(const std::string& line) {
  static const RE2 test(R"(\|\||(?:^|[\s;&(])(?:if|while|until|!)\s)", RE2::Latin1);
  return RE2::PartialMatch(line, test);
}

void judge_run(ToolOutput& result, const shell::Script& script, const PipelineRun& run) {
  constexpr int python_cannot_flush = 120;
  ToolOutput::EndedCommand& command = *result.command;
  const bool known = run.stages != nullptr;
  const std::span<const shell::Command> stages = known ? *run.stages : script.commands;
  for (std::size_t at = 0; at + 1 < run.codes.size() && !command.failed; ++at) {
    const int code = run.codes[at];
    const bool may_be_answer =
        std::ranges::any_of(known ? stages.subspan(at, 1) : stages,
                            [&](const shell::Command& one) { return is_answer(one, code); });
    if (code == 0 || (may_be_answer && known)) continue;
    command.inconclusive = true;
    if (code == 128 + SIGPIPE || may_be_answer) continue;

    const std::string stage = known ? stages[at].text() : command.line;
    const std::string name =
        known ? fmt::format("`{}`", excerpt(stage, 80)) : fmt::format("stage {}", at + 1);
    const auto readers = known ? stages.subspan(at + 1) : stages;
    const bool may_be_cut_off = std::ranges::any_of(readers, [&](const shell::Command& one) {
      return may_stop_early(one, &one == &readers.back(), result.text);
    });
    if (run.codes.back() != 0 && tests_exit_codes(command.line)) continue;
    if (may_be_cut_off) {
      // A program that ignores SIGPIPE exits with an error code of its own. That cannot be told
      // from a real failure, so it counts as one in the evidence.
      add_note(result.text, fmt::format("[{} exited with code {}, perhaps because its output was "
                                        "cut off. Pipe it to `tail` to see whether it passes]",
                                        name, code));
      if (code == python_cannot_flush) continue;
    } else {
      if (result.text == no_output_note || result.found_nothing) result.text.clear();
      add_note(result.text, fmt::format("[exit code {} from {} in the pipeline]", code, name));
      result.status = Status::failed;
      result.found_nothing = false;
    }
    command = {command.line, true, code, stage};
  }
}

}  // namespace

void judge_pipelines(ToolOutput& result, const Pipelines& pipelines) {
  if (!result.command || result.command->failed || !may_have_pipeline(result.command->line)) return;
  const shell::Script script = shell::parse(result.command->line);
  const std::vector<Stages> written = pipelines_of(script);
  std::vector<PipelineRun> runs;
  for (const PipelineCodes& ended : pipelines.ended)
    if (const auto run = identify(ended, written)) {
      std::erase_if(runs, [&](const PipelineRun& earlier) { return is_same_work(earlier, *run); });
      runs.push_back(*run);
    }
  result.command->inconclusive = !pipelines.complete;
  for (const PipelineRun& run : runs) judge_run(result, script, run);
  result.command->all_stages_passed =
      !result.command->failed && pipelines.complete && !runs.empty() &&
      runs.back().stages != nullptr &&
      runs.back().stages->back().pipeline == script.commands.back().pipeline &&
      std::ranges::all_of(runs.back().codes, [](int code) { return code == 0; });
}

}  // namespace rein::tools
