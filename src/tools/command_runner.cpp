#include "tools/command_runner.hpp"

#include <re2/re2.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "tools/bounded_output.hpp"
#include "tools/pipeline_status.hpp"

namespace rein::tools {
namespace {

/// grep and similar programs exit with 1 when they find nothing, which is not a failure.
bool found_nothing(std::string_view command, const Exit& exit, std::string_view output) {
  static const RE2 ends_in_search(
      R"((?:^|[|;&\n])\s*(?:git\s+)?(?:[ef]?grep|rg|pgrep)\s(?:[^|;&\n'"]|'[^']*'|"[^"]*")*$)");
  return exit.code == 1 && output.empty() && RE2::PartialMatch(trim(command), ends_in_search);
}

}  // namespace

Program unattended(std::vector<std::string> argv, std::optional<Duration> timeout) {
  return {.argv = std::move(argv),
          .env = {"GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true", "EDITOR=true", "VISUAL=true",
                  "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GIT_TERMINAL_PROMPT=0",
                  "SSH_ASKPASS_REQUIRE=never", "DEBIAN_FRONTEND=noninteractive", "TERM=dumb"},
          .timeout = timeout};
}

Result<ToolOutput> run_command(const Program& program, const ToolContext& context,
                               ShellReport* report) {
  constexpr std::size_t most_live_output = 4 * limits::mib;
  BoundedOutput output(context.workspace, context.output_limit);
  StreamCleaner cleaner(context.secrets);
  std::size_t shown = 0;
  const auto take = [&](const std::string& text) {
    if (text.empty()) return;
    output.add(text);
    if (shown < most_live_output) context.progress(text);
    shown += text.size();
  };
  const auto sink = [&](std::string_view bytes) {
    take(report != nullptr ? cleaner.feed(report->feed(bytes)) : cleaner.feed(bytes));
    return true;
  };
  const Exit exit = REIN_TRY(context.workspace.run(program, sink, context.stop));
  if (report != nullptr) take(cleaner.feed(report->finish()));
  take(cleaner.finish());
  ToolOutput result = command_result(context.target, program.timeout.value_or(Duration()), exit,
                                     REIN_TRY(output.result()));
  if (report != nullptr) judge_pipelines(result, report->pipelines());
  add_sandbox_note(result, context.workspace);
  return result;
}

void add_sandbox_note(ToolOutput& result, Workspace& workspace) {
  if (!result.command) return;
  // Some programs, such as git, exit with 0 even after failing to write some files.
  static const RE2 passing_complaint(
      "(?m)^(error|warning): .*(Read-only file system|resource busy)");
  const bool suspect = result.command->failed || RE2::PartialMatch(result.text, passing_complaint);
  if (const std::string notes = workspace.take_notes(result.command->line); !notes.empty()) {
    result.text += fmt::format("\n[sandbox: {}]", notes);
    return;
  }
  const std::string why = suspect ? workspace.explain(result.command->line, result.text) : "";
  if (why.empty()) return;
  result.text +=
      fmt::format("\n[This ran in a sandbox, where {}.{}]", why,
                  workspace.outside() == nullptr || why.contains("the user will be asked")
                      ? ""
                      : " If that is the cause and there is no way within it, call bash "
                        "with unsandboxed: true, and the user will be asked.");
}

ToolOutput command_result(const std::string& command, Duration timeout, const Exit& exit,
                          ToolOutput result) {
  std::string& output = result.text;
  std::string note;
  if (exit.kind == Exit::Kind::stopped) {
    result.status = Status::cancelled;
    note = "[stopped before it ended]";
  } else if (exit.kind == Exit::Kind::timed_out) {
    result.status = Status::timed_out;
    note = fmt::format("[timed out after {} and was killed]", format_duration(timeout));
  } else if (found_nothing(command, exit, output)) {
    result.found_nothing = true;
    note = "[exit code 1: no match]";
  } else if (exit.code != 0) {
    result.status = Status::failed;
    note = fmt::format("[exit code {}]", exit.code);
  } else if (output.empty()) {
    note = no_output_note;
  }
  if (!note.empty() && !output.empty() && !output.ends_with('\n')) output += '\n';
  output += note;
  if (result.status != Status::cancelled)
    result.command = {command, result.status != Status::completed, exit.code};
  return result;
}

}  // namespace rein::tools
