#pragma once

#include <functional>

#include "agent/model_binding.hpp"
#include "agent/turn_history.hpp"

namespace rein::agent {

/// Runs a whole prompt again after it has failed: `--attempts` times from the same start, and then
/// on the model that `escalate` names. Called on the session's thread.
class TaskRetries {
 public:
  struct Ended {
    event::RunEnd end;
    std::string check_output;  ///< The tail of the last failed check's output.
  };

  struct RetryParts {
    Journal& journal;
    ModelBinding& binding;
    TurnHistory& turns;
    UsageTracker& usage_tracker;
    std::size_t attempts = 0;  ///< With 0, a failed run's changes stay.
    std::string escalate;
    std::function<Result<std::unique_ptr<Trial>>()> begin_trial;
    std::function<Result<>()> prepare_model;
    std::function<Ended(UserMessage)> run;
  };

  TaskRetries(RetryParts parts, UserMessage prompt, std::stop_token stop)
      : parts_(std::move(parts)), prompt_(std::move(prompt)), stop_(std::move(stop)) {}

  event::RunEnd go();

 private:
  Result<event::RunEnd> with_this_model();
  Result<event::RunEnd> with_stronger_model(event::RunEnd failed);
  Result<event::RunEnd> run_once();
  Result<UserMessage> next_prompt();
  Result<> discard(event::RunEnd& end);

  RetryParts parts_;
  UserMessage prompt_;
  std::stop_token stop_;
  std::unique_ptr<Trial> trial_;
  std::uint64_t start_ = 0;  ///< The session's last entry before the prompt.
  std::size_t earlier_prompts_ = 0;
  std::size_t runs_ = 0;
  std::string lessons_;  ///< How the earlier runs failed.
};

}  // namespace rein::agent
