#include <re2/re2.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "tools/builtin.hpp"
#include "tools/command_runner.hpp"
#include "tools/jobs.hpp"
#include "tools/static_tool.hpp"

namespace rein::tools {
namespace {

constexpr std::size_t longest_command = 120 * limits::kib;  // Linux limits one argument to 128 KiB.
constexpr std::size_t most_variable_bytes = 64 * limits::kib;

std::string parameters_of(const ShellTools& shell) {
  // `unsandboxed` has no description: the model is told about it when the sandbox blocks a command.
  return fmt::format(R"({{"type":"object","properties":{{
                      "command":{{"type":"string","minLength":1}},
                      "timeout":{{"type":"number","exclusiveMinimum":0,"description":"Seconds, default 120"}},
                      "background":{{"type":"boolean","description":"Start it as a job and return"}}{}}},
                      "required":["command"]}})",
                     shell.has_outside ? R"(,"unsandboxed":{"type":"boolean"})" : "");
}

/// A longer timeout cannot help a program that waits for input, and a small model would keep
/// doubling it.
std::string_view advice_after_timeout(std::string_view output) {
  static const RE2 wants_keys("(?i)not (from |to )?a (terminal|tty)");
  if (RE2::PartialMatch(output, wants_keys))
    return " It waited for a keyboard, and nobody can type here. Use a program that needs none.";
  return " Give a longer timeout, or set background.";
}

/// Whether the command spent its time waiting, as one that polls does.
bool has_waited(const ToolOutput& result, Duration took) {
  static const RE2 sleeps(R"(\bsleep\s)");
  if (!result.command || result.status == Status::timed_out) return false;
  if (RE2::PartialMatch(result.command->line, sleeps)) return took >= std::chrono::seconds(1);
  return !result.command->failed && took >= std::chrono::seconds(10);
}

bool is_usable_folder(const std::string& path, Workspace& workspace) {
  const auto info = workspace.stat(path);
  return info && info->kind == FileInfo::Kind::folder;
}

void add_shell_note(ToolOutput& result, std::string_view note) {
  result.text += fmt::format("{}[{}]", result.text.ends_with('\n') ? "" : "\n", note);
}

class Bash final : public StaticTool {
 public:
  explicit Bash(const ShellTools& shell)
      : StaticTool("bash",
                   "Run a shell command, with no input. It starts in the project folder; `cd` and "
                   "exported variables last for later commands, but not for other tools.",
                   parameters_of(shell)),
        program_(shell.program),
        jobs_(shell.jobs),
        save_state_(shell.save_state),
        variables_(shell.variables),
        state_(shell.state) {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{.kind = Effect::Kind::execute,
                  .subject = arguments["command"].string(),
                  .unsandboxed = arguments["unsandboxed"].is_true(),
                  .lingers = arguments["background"].is_true()};
  }

  void add_state(Effect& effect) const override {
    // What was set up inside the sandbox must not decide what runs outside it.
    if (effect.unsandboxed && !state_.is_fresh())
      effect.detail = "# in the project folder, without the exported variables";
    if (effect.unsandboxed) return;
    effect.shell = state_;
    std::vector<std::string> lines;
    if (!state_.folder.empty()) lines.push_back("# in " + state_.folder);
    for (const std::string& variable : state_.variables)
      lines.push_back((variable.contains('=') ? "# with " : "# without ") + variable);
    effect.detail = join(lines, "\n");
  }

  void reset_state() override { set_state({}); }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    if (context.target.size() > longest_command)
      return fail("the command is longer than the limit of 120 KiB",
                  "Write it to a file and run that.");
    REIN_TRY(check_folder(context));
    const bool background = arguments["background"].is_true();
    std::optional<Duration> timeout;
    if (const auto seconds = arguments["timeout"].number()) timeout = from_seconds(*seconds);
    // "--" keeps a command that starts with a dash from being an option of bash.
    Program program = unattended({program_, "-c", "--", context.target}, timeout);
    if (variables_ && !arguments["unsandboxed"].is_true()) {
      const std::vector<std::string> variables = variables_();
      program.env.insert(program.env.begin(), variables.begin(), variables.end());
    }
    // A harness gets the shell's own exit code.
    ShellReport report = context.for_model
                             ? ShellReport::request(program, context.shell, !background)
                             : ShellReport();
    if (background) {
      const std::size_t id = REIN_TRY(jobs_->start(std::move(program), std::move(report), context));
      return ToolOutput{
          .text = fmt::format(
              "Started job {}. Read its output, wait for it or stop it with the job tool.", id)};
    }
    program.timeout = timeout.value_or(default_timeout);
    const Clock::time_point started = Clock::now();
    ToolOutput result = REIN_TRY(run_command(program, context, &report));
    result.waited = has_waited(result, since(started));
    if (result.status == Status::timed_out) result.text += advice_after_timeout(result.text);
    if (context.shell)
      keep_state(report, result, context.workspace);
    else if (context.for_model && !state_.is_fresh())
      add_shell_note(result, "this ran in the project folder, without your exported variables");
    return result;
  }

 private:
  void set_state(ShellState state) {
    if (state.folder == state_.folder && state.variables == state_.variables) return;
    state_ = std::move(state);
    if (save_state_) save_state_(state_);
  }

  /// The command was judged for its working folder, so it must not run in another.
  Result<> check_folder(const ToolContext& context) {
    if (!context.shell || context.shell->folder.empty() ||
        is_usable_folder(context.shell->folder, context.workspace))
      return {};
    set_state({.variables = state_.variables});
    return fail(fmt::format("the working folder {} is gone, so nothing ran",
                            context.workspace.shown(context.shell->folder)),
                "The next command starts in the project folder.");
  }

  void keep_state(const ShellReport& report, ToolOutput& result, Workspace& workspace) {
    const bool was_elsewhere = !state_.folder.empty();
    const bool ended = result.status == Status::completed || result.status == Status::failed;
    if (auto state = ended ? report.state() : std::nullopt) {
      if (state->folder == workspace.root() || !state->folder.starts_with('/') ||
          !is_usable_folder(state->folder, workspace))
        state->folder.clear();
      if (join(state->variables, "\n").size() > most_variable_bytes) {
        state->variables = state_.variables;
        add_shell_note(result, "the exported variables exceed 64 KiB, so this change is not kept");
      }
      set_state(std::move(*state));
    } else if (ended && report.may_lose_state()) {
      add_shell_note(result, "a `cd` or an `export` in this line does not last");
    }
    // Each result names the folder, since the `cd` may have been compacted away.
    if (!state_.folder.empty())
      add_shell_note(result, "working folder: " + workspace.shown(state_.folder));
    else if (was_elsewhere)
      add_shell_note(result, "back in the project folder");
  }

  std::string program_;
  std::shared_ptr<Jobs> jobs_;
  std::function<void(const ShellState&)> save_state_;
  std::function<std::vector<std::string>()> variables_;
  ShellState state_;
};

}  // namespace

Tools shell_tools(const ShellTools& shell) {
  return {std::make_shared<Bash>(shell), make_job(shell.jobs)};
}

}  // namespace rein::tools
