#include "tools/pipeline_status.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>

#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"
#include "tools/command_runner.hpp"

namespace rein::tools {
namespace {

using Stages = std::vector<shell::Command>;

Stages last_pipeline(const shell::Script& script) {
  Stages stages;
  for (const shell::Command& command : script.commands) {
    if (command.depth > 0) continue;
    if (!stages.empty() && stages.back().pipeline != command.pipeline) stages.clear();
    stages.push_back(command);
  }
  return stages;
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

}  // namespace

void judge_pipeline(ToolOutput& result, std::span<const int> codes) {
  if (!result.command || result.command->failed || codes.size() < 2) return;
  const shell::Script script = shell::parse(result.command->line);
  const Stages stages = last_pipeline(script);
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

}  // namespace rein::tools
