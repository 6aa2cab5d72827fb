#include <algorithm>
#include <mutex>
#include <thread>

#include "base/os/files.hpp"
#include "base/os/linux/signals.hpp"
#include "base/random_id.hpp"
#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/text_table.hpp"
#include "frontends/eval/results_file.hpp"
#include "frontends/eval/summary.hpp"
#include "policy/patterns.hpp"
#include "session/project_context.hpp"

namespace rein::cli {
namespace {

using eval::Method;
using eval::Task;
using eval::TaskTrial;

/// Calls `work` with each number below `count` and the number of its thread, until one fails.
template <class Work>
Result<> spread(std::size_t count, std::size_t threads, Work work) {
  std::mutex mutex;
  std::size_t next = 0;
  Result<> health;
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (std::size_t worker = 0; worker < std::min(threads, count); ++worker)
      workers.emplace_back([&, worker] {
        std::unique_lock lock(mutex);
        while (health && next < count) {
          const std::size_t mine = next++;
          lock.unlock();
          Result<> done = work(mine, worker);
          lock.lock();
          if (health) health = std::move(done);
        }
      });
  }
  return health;
}

/// Whether `{prompt}` is a word of its own. Inside a longer quoted string it would be split or
/// lost.
bool has_prompt_word(const std::string& line) {
  return std::ranges::any_of(shell::parse(line).commands, [](const shell::Command& command) {
    return std::ranges::any_of(command.words, [](const shell::Word& word) {
      return word.text == "{prompt}" ||
             (word.text.ends_with("={prompt}") && !word.text.contains(' '));
    });
  });
}

class Evaluation {
 public:
  Evaluation(const Invocation& invocation, std::vector<Task> tasks, StandardStreams& terminal)
      : invocation_(invocation),
        options_(invocation.eval),
        tasks_(std::move(tasks)),
        terminal_(terminal) {}

  ExitCode list() {
    Rows rows;
    json::Array items;
    for (const Task& task : tasks_) {
      rows.push_back({task.name, task.kind, task.level, task.set()});
      items.emplace_back(json::Object{{"name", task.name},
                                      {"kind", task.kind},
                                      {"level", task.level},
                                      {"held_out", task.held_out}});
    }
    invocation_.json ? terminal_.out.data(json::dump(items) + '\n')
                     : print_table(terminal_.out, std::move(rows));
    return ExitCode::finished;
  }

  Result<ExitCode> test_tasks(const std::stop_token& stop) {
    std::size_t wrong = 0;
    REIN_TRY(
        spread(tasks_.size(), options_.jobs, [&](std::size_t at, std::size_t worker) -> Result<> {
          const auto sound = eval::test_task(tasks_[at], method_for(worker, {}), stop);
          if (stop.stop_requested()) return cancelled();
          const std::scoped_lock lock(mutex_);
          wrong += sound ? 0 : 1;
          terminal_.out.line(
              fmt::format("{}: {}", tasks_[at].name, sound ? "ok" : sound.error().text()));
          return {};
        }));
    return wrong == 0 ? ExitCode::finished : ExitCode::unfinished;
  }

  Result<ExitCode> run(const std::stop_token& stop) {
    const std::string folder = session::resolved(
        invocation_.output_file.empty()
            ? fmt::format("{}/evals/{}", config::Folders::from_environment().state, random_id(8))
            : invocation_.output_file);
    REIN_TRY(eval::check_sandbox(method_for(0, {}), stop));
    if (const std::string own = config::project_file(session::resolved("."));
        !own.empty() && invocation_.agent_file.empty() && options_.agent.empty())
      terminal_.err.line(
          fmt::format("rein: tasks run outside this project, so {} counts only if you name it",
                      own),
          term::Style::warning);
    eval::ResultsFile record = REIN_TRY(eval::ResultsFile::open(folder, REIN_TRY(description())));
    record.keep_current(tasks_);
    std::vector<std::pair<const Task*, std::size_t>> todo;
    for (std::size_t repeat = 1; repeat <= options_.repeats; ++repeat)
      for (const Task& task : tasks_)
        if (std::ranges::none_of(record.trials(), [&](const TaskTrial& old) {
              return old.task == task.name && old.repeat == repeat;
            }))
          todo.emplace_back(&task, repeat);
    terminal_.err.line(fmt::format("rein: {} to run. To go on after a stop, add --output {}",
                                   plural(todo.size(), "trial"), folder),
                       term::Style::dim);

    std::size_t done = 0;
    const auto health =
        spread(todo.size(), options_.jobs, [&](std::size_t at, std::size_t worker) -> Result<> {
          const auto& [task, repeat] = todo[at];
          TaskTrial trial = REIN_TRY(eval::attempt(*task, method_for(worker, folder),
                                                   record.transcript(task->name, repeat), stop));
          trial.repeat = repeat;
          const std::scoped_lock lock(mutex_);
          terminal_.err.line(fmt::format("[{}/{}] {} {} ({}, {:.0f} s){}{}", ++done, todo.size(),
                                         trial.passed    ? "pass"
                                         : trial.claimed ? "FALSE CLAIM"
                                                         : "fail",
                                         task->name, trial.ending, trial.seconds,
                                         trial.remark.empty() ? "" : ": ", trial.remark));
          return record.add(std::move(trial));
        });
    if (!record.trials().empty()) report(record.trials());
    REIN_TRY(health);
    return ExitCode::finished;
  }

 private:
  /// The checks, and the transcripts of other trials, are hidden from the agent.
  [[nodiscard]] Method method_for(std::size_t worker, const std::string& results) const {
    Method method{invocation_.settings_flags, options_.agent, options_.verify,
                  from_seconds(options_.timeout), fmt::format("{}{}", id_, worker)};
    if (!invocation_.agent_file.empty())
      method.flags.push_back(session::resolved(invocation_.agent_file));
    method.flags.emplace_back(
        "--deny=fetch");  // Fetching bypasses the sandbox, and nobody is there to approve it.
    if (!invocation_.settings.max_turns) method.flags.emplace_back("--max-turns=30");
    if (!options_.hosts.empty())
      method.flags.insert(
          method.flags.end(),
          {"--sandbox=ssh", "--sandbox-host=" + options_.hosts[worker % options_.hosts.size()]});
    std::vector<std::string> hidden{results};
    for (const std::string& word : invocation_.words)
      if (os::is_folder(word)) hidden.push_back(session::resolved(word));
    for (const std::string& path : hidden)
      if (!path.empty())
        method.flags.push_back(fmt::format("--deny=read({})", policy::PathPattern::escape(path)));
    return method;
  }

  /// Describes what must not change when an evaluation is resumed. URLs may hold keys, so none is
  /// stored.
  [[nodiscard]] Result<json::Object> description() const {
    std::string settings = join(invocation_.settings_flags, " ");
    for (const std::string& file :
         {config::Folders::from_environment().agent_file(), invocation_.agent_file})
      if (os::exists(file)) settings += REIN_TRY(os::read_file(file));
    return json::Object{{"agent", options_.agent.empty() ? "rein" : "other"},
                        {"model", invocation_.settings.model.model},
                        {"verify", options_.verify},
                        {"timeout", format_duration(from_seconds(options_.timeout))},
                        {"settings", fingerprint(settings + options_.agent)}};
  }

  void report(const std::vector<TaskTrial>& trials) {
    const json::Array summary = eval::summarise(tasks_, trials);
    if (!invocation_.json) {
      if (const std::string& model = trials.back().model; !model.empty())
        terminal_.err.line("rein: the model was " + model, term::Style::dim);
      return print_table(terminal_.out, eval::as_table(summary));
    }
    json::Array items;
    for (const TaskTrial& trial : trials)
      if (std::ranges::count(tasks_, trial.task, &Task::name) > 0)
        items.emplace_back(trial.to_json());
    terminal_.out.data(json::dump(json::Object{{"summary", summary}, {"trials", items}}) + '\n');
  }

  const Invocation& invocation_;
  const Invocation::Eval& options_;
  std::vector<Task> tasks_;
  StandardStreams& terminal_;
  std::string id_ = random_id(5);
  std::mutex mutex_;
};

}  // namespace

Result<ExitCode> run_eval(const Invocation& invocation, StandardStreams& terminal) {
  const Invocation::Eval& options = invocation.eval;
  if (!options.agent.empty() && !has_prompt_word(options.agent))
    return misuse("--agent has no {prompt} that is a word of its own",
                  "Write it as in: --agent 'pi -p {prompt}'");
  if (!options.agent.empty() && options.verify)
    return misuse("--with-verify is for rein, and not for --agent", "Leave one out.");
  std::vector<Task> tasks = REIN_TRY(eval::find_tasks(invocation.words));
  for (const std::string& group : options.only) {
    std::erase_if(tasks, [&](const Task& task) {
      return group != task.kind && group != task.level && group != task.set();
    });
    if (tasks.empty())
      return misuse(fmt::format("no task is left after --only {}", group),
                    "`rein eval --list` shows each task's groups.");
  }
  Evaluation evaluation(invocation, std::move(tasks), terminal);
  if (options.list) return evaluation.list();
  os::Interrupts interrupts;
  return options.test_tasks ? evaluation.test_tasks(interrupts.token())
                            : evaluation.run(interrupts.token());
}

}  // namespace rein::cli
