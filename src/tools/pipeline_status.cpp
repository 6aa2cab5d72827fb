#include "tools/pipeline_status.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <ranges>

#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"
#include "tools/command_runner.hpp"

namespace rein::tools {
namespace {

using Stages = std::vector<shell::Command>;

std::vector<Stages> pipelines_of(const shell::Script& script) {
  std::vector<Stages> all;
  for (const shell::Command& command : script.commands) {
    if (command.depth > 0) continue;
    if (all.empty() || all.back().back().pipeline != command.pipeline) all.emplace_back();
    all.back().push_back(command);
  }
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

void judge_stages(ToolOutput& result, const shell::Script& script, const Stages& stages,
                  std::span<const int> codes) {
  if (result.command->failed || codes.size() < 2) return;
  // With a group or a loop among the stages, a code cannot be tied to one command.
  const bool known = stages.size() == codes.size();
  const auto earlier = codes.first(codes.size() - 1);
  result.command->all_stages_passed =
      known && std::ranges::count(earlier, 0) == std::ssize(earlier);
  for (std::size_t at = 0; at < earlier.size(); ++at) {
    const int code = codes[at];
    const auto suspects = known ? std::span(stages).subspan(at, 1) : std::span(script.commands);
    if (code == 0 || code == 128 + SIGPIPE ||
        std::ranges::any_of(suspects, [&](const auto& one) { return is_answer(one, code); }))
      continue;
    const std::string stage = known ? stages[at].text() : "";
    const std::string name =
        known ? fmt::format("`{}`", excerpt(stage, 80)) : fmt::format("stage {}", at + 1);
    // A program that ignores SIGPIPE, as Python does, exits with an error code of its own.
    const auto readers = known ? std::span(stages).subspan(at + 1) : std::span(script.commands);
    if (std::ranges::any_of(readers, [&](const shell::Command& one) {
          return may_stop_early(one, &one == &readers.back(), result.text);
        })) {
      add_note(result.text,
               fmt::format("[{} exited with code {}, perhaps because its output was cut off]", name,
                           code));
      continue;
    }
    if (result.text == no_output_note || result.found_nothing) result.text.clear();
    add_note(result.text, fmt::format("[exit code {} from {} in the pipeline]", code, name));
    result.status = Status::failed;
    result.found_nothing = false;
    result.command = {result.command->line, true, code, stage};
    return;
  }
}

/// Returns the codes that `stages` last had, or none.
std::span<const int> codes_of(const Stages& stages, std::span<const PipelineCodes> ran) {
  for (const PipelineCodes& one : std::views::reverse(ran))
    if (const shell::Script last = shell::parse(one.last_stage);
        one.codes.size() == stages.size() && last.commands.size() == 1 &&
        last.commands[0].text() == stages.back().text())
      return one.codes;
  return {};
}

}  // namespace

void judge_pipeline(ToolOutput& result, std::span<const PipelineCodes> pipelines) {
  if (!result.command || pipelines.empty()) return;
  const shell::Script script = shell::parse(result.command->line);
  const std::vector<Stages> written = pipelines_of(script);
  if (written.empty()) return;
  for (auto stages = written.begin(); stages + 1 != written.end(); ++stages) {
    // The shell names a pipeline only by its end, so of two that end alike the later one counts.
    const auto ends_alike = [&](const Stages& later) {
      return later.size() == stages->size() && later.back().text() == stages->back().text();
    };
    if (std::none_of(stages + 1, written.end(), ends_alike))
      judge_stages(result, script, *stages, codes_of(*stages, pipelines));
  }
  judge_stages(result, script, written.back(), pipelines.back().codes);
}

}  // namespace rein::tools
