#pragma once

#include <stop_token>

#include "base/json.hpp"
#include "base/time.hpp"
#include "frontends/eval/task.hpp"

/// One attempt at one task. rein is run as any other program would run it, through `-p --json`.
namespace rein::eval {

struct Method {
  std::vector<std::string>
      flags;            ///< The model, the harness and the sandbox, for each rein that is started.
  std::string agent;    ///< A shell line that runs another agent; empty for rein.
  bool verify = false;  ///< The check is also rein's `--verify` command.
  Duration timeout{};

  /// Names the task's folder. That is in the system prompt, so with the same name a server reuses
  /// its cache.
  std::string place;
};

struct TaskTrial {
  std::string task;
  std::size_t repeat = 1;
  bool passed = false;
  bool claimed = false;  ///< The agent exited with 0.
  std::string ending;    ///< rein's status, `timed_out`, or another agent's exit code.
  std::string remark;    ///< What the check said, if it failed.
  std::size_t steps = 0;
  std::size_t input_tokens = 0;
  std::size_t output_tokens = 0;
  std::size_t reusable_tokens = 0;  ///< The sum of each step's previous request,
  std::size_t reused_tokens = 0;    ///< and how much of that the server had cached.
  double seconds = 0;
  std::string task_version;
  std::string model;  ///< The one that took the first step; another agent's is not known.

  [[nodiscard]] json::Object to_json() const;
  static TaskTrial from_json(json::View record);
};

/// `transcript` gets the agent's output. An error means that the trial says nothing about the
/// agent: the settings are wrong, or the model was never reached.
Result<TaskTrial> attempt(const Task& task, const Method& method, const std::string& transcript,
                          const std::stop_token& stop);

/// Fails unless the untouched start fails the check and the reference solution passes it.
Result<> test_task(const Task& task, const Method& method, const std::stop_token& stop);

/// Refuses to let an agent loose where `auto` would find no sandbox.
Result<> check_sandbox(const Method& method, const std::stop_token& stop);

}  // namespace rein::eval
