#pragma once

#include <stop_token>

#include "base/json.hpp"
#include "base/time.hpp"
#include "frontends/eval/task.hpp"

/// `rein eval`: runs an agent on tasks, checks the outcome and summarises the results. A trial is
/// one attempt at one task. It runs rein as a subprocess through `-p --json`, as any script would.
namespace rein::eval {

struct Method {
  /// The model, harness and sandbox flags passed to each rein subprocess.
  std::vector<std::string> flags;
  std::string agent;    ///< A shell line that runs another agent; empty for rein.
  bool verify = false;  ///< The check is also rein's `--verify` command.
  Duration timeout{};

  /// The name of the task's working folder. The path is part of the system prompt, so a fixed name
  /// lets the server reuse its prompt cache.
  std::string place;
};

struct TaskTrial {
  std::string task;
  std::size_t repeat = 1;
  bool passed = false;
  bool claimed = false;  ///< The agent exited with 0.
  std::string ending;    ///< rein's status, `timed_out`, or another agent's exit code.
  std::string remark;    ///< The check's last line of output, if it failed.
  std::size_t steps = 0;
  std::size_t input_tokens = 0;
  std::size_t output_tokens = 0;
  std::size_t reusable_tokens = 0;  ///< The sum, over all steps, of the previous request's size.
  std::size_t reused_tokens = 0;    ///< How many of `reusable_tokens` the server had cached.
  double seconds = 0;
  std::string task_version;
  std::string model;  ///< The model of the first step. Empty for other agents.

  [[nodiscard]] json::Object to_json() const;
  static TaskTrial from_json(json::View record);
};

/// Runs one trial, and writes the agent's output to the file `transcript`. An error means that the
/// trial says nothing about the agent: the settings are wrong, or the model was unreachable.
Result<TaskTrial> attempt(const Task& task, const Method& method, const std::string& transcript,
                          const std::stop_token& stop);

/// Checks the task itself: its initial state must fail the check, and its reference solution must
/// pass.
Result<> test_task(const Task& task, const Method& method, const std::stop_token& stop);

/// Fails if no sandbox is available, unless the user passed `--sandbox off`.
Result<> check_sandbox(const Method& method, const std::stop_token& stop);

}  // namespace rein::eval
