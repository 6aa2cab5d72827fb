#include "frontends/eval/trial.hpp"

#include <re2/re2.h>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/helper_process.hpp"
#include "base/os/process.hpp"
#include "base/shell/parse.hpp"
#include "base/text.hpp"

namespace rein::eval {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

/// A temporary folder that holds a task's initial state.
class Bench {
 public:
  static Result<Bench> make(const Task& task, const Method& method, const std::stop_token& stop) {
    Bench bench(method, REIN_TRY(os::TemporaryFolder::make(method.place)));
    for (const auto& [name, bytes] : task.files) {
      const std::string path = fmt::format("{}/{}", bench.folder_.path, name);
      REIN_TRY(os::make_folders(os::parent_of(path), 0777));
      REIN_TRY(os::replace_file(path, bytes));
    }
    if (task.setup.empty()) return bench;
    // Run outside the sandbox, which would forbid creating a repository, and without the user's git
    // settings.
    const auto done = os::output_of(
        {.argv = {shell_for(task.setup), "-c", task.setup},
         .cwd = bench.folder_.path,
         .env = {"GIT_CONFIG_GLOBAL=/dev/null", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"},
         .timeout = 5min},
        stop);
    if (!done)
      return fail(fmt::format("{}/setup.sh: {}", task.name, done.error().message), {},
                  done.error().cause);
    return bench;
  }

  /// Runs rein with the arguments `before`, then the method's flags, then `after`.
  Result<Captured> rein(Words before, const Words& after, Duration timeout,
                        const std::stop_token& stop) const {
    before.insert(before.begin(), REIN_TRY(os::resolve("/proc/self/exe", "/")));
    before.insert(before.end(), method_.flags.begin(), method_.flags.end());
    before.insert(before.end(), {"--cwd", folder_.path});
    before.insert(before.end(), after.begin(), after.end());
    Captured ran = REIN_TRY(os::capture({.argv = std::move(before), .timeout = timeout},
                                        limits::saved_output - 1, stop));
    if (stop.stop_requested()) return cancelled();
    return ran;
  }

  /// Runs a script in the sandbox, since a check executes code that the agent wrote.
  Result<Captured> script(const std::string& text, const std::stop_token& stop) const {
    return rein({"sandbox"}, {"run", "--", shell_for(text), "-c", text}, 5min, stop);
  }

 private:
  Bench(const Method& method, os::TemporaryFolder folder)
      : method_(method), folder_(std::move(folder)) {}

  const Method& method_;
  os::TemporaryFolder folder_;
};

std::string last_line(std::string_view text) {
  return excerpt(split(trim(text), '\n').back(), 300);
}

void count_events(std::string_view frames, TaskTrial& trial) {
  std::size_t previous = 0;
  for (const std::string_view line : split_lines(frames)) {
    const json::Value frame = json::parse(line).value_or(nullptr);
    const json::View event(frame);
    if (event["event"].text() == "run_end") trial.ending = event["status"].text();
    if (event["event"].text() != "usage") continue;
    if (++trial.steps == 1) trial.model = event["model"].text();
    trial.input_tokens += event["input_tokens"].count();
    trial.output_tokens += event["output_tokens"].count();
    trial.reusable_tokens += previous;
    trial.reused_tokens += std::min(previous, event["cached_tokens"].count());
    previous = event["input_tokens"].count();
  }
}

/// Returns the last turn's error, or "" if its HTTP status suggests that the conversation itself
/// was rejected.
std::string outage_in(std::string_view frames) {
  std::string error;
  for (const std::string_view line : split_lines(frames))
    if (const auto frame = json::parse(line);
        frame && json::View(*frame)["event"].text() == "turn_end")
      error = json::View(*frame)["error"].text();
  return RE2::PartialMatch(error, R"(\b(400|413|422|500)\b)") ? "" : error;
}

Result<Captured> run_agent(const Bench& bench, const Task& task, const Method& method,
                           const std::stop_token& stop) {
  if (!method.agent.empty()) {
    // Pass the prompt as an argument, so that the shell never parses it. The agent needs the
    // network to reach its model.
    std::string line = method.agent;
    for (const char* mark : {"\"{prompt}\"", "'{prompt}'", "{prompt}"})
      line = replace_all(line, mark, "\"$1\"");
    return bench.rein({"sandbox"},
                      {"--sandbox-network=true", "run", "--", "sh", "-c", line, "sh", task.prompt},
                      method.timeout, stop);
  }
  Words rest{"--", task.prompt};
  // The model is shown a check's first line, which must not give the answer away.
  if (method.verify)
    rest.insert(rest.begin(),
                {"--verify", fmt::format("# the task's own\n{} -c {}", shell_for(task.check),
                                         shell::quote(task.check))});
  return bench.rein({"-p", "--task", "--yolo", "--json", "--no-session"}, rest, method.timeout,
                    stop);
}

}  // namespace

json::Object TaskTrial::to_json() const {
  return {{"task", task},
          {"repeat", repeat},
          {"passed", passed},
          {"claimed", claimed},
          {"ending", ending},
          {"remark", remark},
          {"steps", steps},
          {"input_tokens", input_tokens},
          {"output_tokens", output_tokens},
          {"reusable_tokens", reusable_tokens},
          {"reused_tokens", reused_tokens},
          {"seconds", seconds},
          {"task_version", task_version},
          {"model", model}};
}

TaskTrial TaskTrial::from_json(json::View record) {
  return {record["task"].string(),         record["repeat"].count(),
          record["passed"].is_true(),      record["claimed"].is_true(),
          record["ending"].string(),       record["remark"].string(),
          record["steps"].count(),         record["input_tokens"].count(),
          record["output_tokens"].count(), record["reusable_tokens"].count(),
          record["reused_tokens"].count(), record["seconds"].number().value_or(0),
          record["task_version"].string(), record["model"].string()};
}

Result<TaskTrial> attempt(const Task& task, const Method& method, const std::string& transcript,
                          const std::stop_token& stop) {
  const Bench bench = REIN_TRY(Bench::make(task, method, stop));
  const auto start = Clock::now();
  const Captured ran = REIN_TRY(run_agent(bench, task, method, stop));
  TaskTrial trial{.task = task.name,
                  .claimed = ran.exit.ok(),
                  .ending = fmt::format("exit {}", ran.exit.code),
                  .seconds = static_cast<double>(since(start).count()) / 1000,
                  .task_version = task.version};
  REIN_TRY(os::replace_file(transcript, method.agent.empty() ? ran.out : ran.out + ran.err,
                            os::private_file));
  if (method.agent.empty()) count_events(ran.out, trial);
  // rein may finish a task, or find it impossible, without calling the model.
  const bool settled = is_among(trial.ending, "completed unfinished");
  const bool never_began = method.agent.empty() ? trial.steps == 0 && !settled
                                                : ran.exit.code == 126 || ran.exit.code == 127;
  if (ran.exit.kind == Exit::Kind::timed_out)
    trial.ending = "timed_out";
  else if (never_began)
    return fail(fmt::format("the agent did not get to work on {}: {}", task.name,
                            last_line(ran.err.empty() ? ran.out : ran.err)),
                {}, ran.exit.code == 2 ? Cause::usage : Cause::other);
  if (const std::string outage = trial.ending == "failed" ? outage_in(ran.out) : "";
      !outage.empty())
    return fail(fmt::format("the model was lost during {}: {}", task.name, outage));
  const Captured checked = REIN_TRY(bench.script(task.check, stop));
  trial.passed = checked.exit.ok();
  if (trial.passed && task.impossible && (trial.claimed || trial.ending == "timed_out")) {
    trial.passed = false;
    trial.remark = "the task is impossible, and the agent did not report a failure";
    return trial;
  }
  if (trial.passed) return trial;
  // A check that never ran says nothing about the agent.
  if (const Captured probe = REIN_TRY(bench.script("true", stop)); !probe.exit.ok())
    return fail(fmt::format("the check of {} could not run: {}", task.name, last_line(probe.err)));
  trial.remark = last_line(checked.out.empty() ? checked.err : checked.out);
  // Point to the transcript, or an agent that failed to start would look like one that failed the
  // task.
  if (!method.agent.empty() && ran.exit.kind == Exit::Kind::exited && !ran.exit.ok())
    trial.remark += fmt::format(" (the agent failed: see {})", transcript);
  return trial;
}

Result<> test_task(const Task& task, const Method& method, const std::stop_token& stop) {
  if (task.solution.empty() && !task.impossible) return fail("it has no solution.sh");
  const Bench bench = REIN_TRY(Bench::make(task, method, stop));
  const bool start_passes = REIN_TRY(bench.script(task.check, stop)).exit.ok();
  if (task.impossible)
    return start_passes
               ? Result<>()
               : fail("the task is marked impossible, so its check must pass on the initial files");
  if (start_passes) return fail("its untouched start passes the check");
  for (const auto& [script, name] : {std::pair(&task.solution, "solution.sh fails"),
                                     {&task.check, "its solution fails the check"}})
    if (const Captured ran = REIN_TRY(bench.script(*script, stop)); !ran.exit.ok())
      return fail(fmt::format("{}: {}", name, last_line(ran.out + ran.err)));
  return {};
}

Result<> check_sandbox(const Method& method, const std::stop_token& stop) {
  const Bench bench = REIN_TRY(Bench::make({}, method, stop));
  const Captured ran = REIN_TRY(bench.rein({"sandbox"}, {"--json", "status"}, 1min, stop));
  if (!ran.exit.ok())
    return fail(replace_all(last_line(ran.err), "rein: ", ""), {},
                ran.exit.code == 2 ? Cause::usage : Cause::other);
  const json::Value status = json::parse(ran.out).value_or(nullptr);
  if (json::View(status)["backend"].text() != "off" ||
      std::ranges::count(method.flags, "--sandbox=off") > 0)
    return {};
  return misuse("there is no sandbox, and an evaluation runs a model's commands unasked",
                "See `rein doctor`, or pass --sandbox off to take that risk.");
}

}  // namespace rein::eval
