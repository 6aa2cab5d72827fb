#include <re2/re2.h>

#include "base/limits.hpp"
#include "tools/builtin.hpp"
#include "tools/command_runner.hpp"
#include "tools/jobs.hpp"
#include "tools/static_tool.hpp"

namespace rein::tools {
namespace {

constexpr Duration default_timeout = std::chrono::minutes(2);
constexpr std::size_t longest_command = 120 * limits::kib;  // Linux limits one argument to 128 KiB.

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

class Bash final : public StaticTool {
 public:
  Bash(const ShellTools& shell, std::shared_ptr<Jobs> jobs)
      : StaticTool(
            "bash",
            "Run a shell command in the project folder. Each call is a new shell with no input.",
            parameters_of(shell)),
        program_(shell.program),
        jobs_(std::move(jobs)) {}

  [[nodiscard]] std::optional<ToolSpec> offer(Audience audience) const override {
    if (!audience.guided) return spec();
    return without({"background", audience.attended ? "" : "unsandboxed"});
  }

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{.kind = Effect::Kind::execute,
                  .subject = arguments["command"].string(),
                  .unsandboxed = arguments["unsandboxed"].is_true(),
                  .lingers = arguments["background"].is_true()};
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    if (context.target.size() > longest_command)
      return fail("the command is longer than the limit of 120 KiB",
                  "Write it to a file and run that.");
    std::optional<Duration> timeout;
    if (const auto seconds = arguments["timeout"].number()) timeout = from_seconds(*seconds);
    // "--" keeps a command that starts with a dash from being an option of bash.
    Program program = unattended({program_, "-c", "--", context.target}, timeout);
    if (!arguments["background"].is_true()) {
      program.timeout = timeout.value_or(default_timeout);
      auto result = run_command(program, context);
      if (result && result->status == Status::timed_out)
        result->text += advice_after_timeout(result->text);
      return result;
    }
    const std::size_t id = REIN_TRY(jobs_->start(std::move(program), context));
    return ToolOutput{
        .text = fmt::format("Started job {}. Read its output, or stop it, with the job tool.", id)};
  }

 private:
  std::string program_;
  std::shared_ptr<Jobs> jobs_;
};

class JobTool final : public StaticTool {
 public:
  explicit JobTool(std::shared_ptr<Jobs> jobs)
      : StaticTool(
            "job", "Get a background job's new output, or stop it.",
            R"({"type":"object","properties":{"id":{"type":"integer"},"stop":{"type":"boolean"}},
                      "required":["id"]})"),
        jobs_(std::move(jobs)) {}

  [[nodiscard]] std::optional<ToolSpec> offer(Audience audience) const override {
    return offered_if(!audience.guided);
  }

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{Effect::Kind::none, json::dump(arguments["id"].value())};
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    return jobs_->look(arguments["id"].count(), arguments["stop"].is_true(), context);
  }

 private:
  std::shared_ptr<Jobs> jobs_;
};

}  // namespace

Tools shell_tools(const ShellTools& shell) {
  const auto jobs = std::make_shared<Jobs>();
  Tools tools;
  tools.push_back(std::make_unique<Bash>(shell, jobs));
  tools.push_back(std::make_unique<JobTool>(jobs));
  return tools;
}

}  // namespace rein::tools
