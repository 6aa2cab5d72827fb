#pragma once

#include <memory>
#include <optional>

#include "agent/evidence.hpp"
#include "agent/model_binding.hpp"
#include "agent/subagents.hpp"
#include "agent/uncommitted_changes.hpp"
#include "api/background_jobs.hpp"

namespace rein::agent {

struct LoopOptions {
  std::size_t max_turns = 0;
  std::optional<double> max_cost;
  json::Value answer_schema;  ///< Null for a free-text answer.
  bool task = false;          ///< The run's end is judged on the evidence.
  std::string verify;
  /// Wait for subagents, since no later prompt will collect their reports.
  bool awaits_subagents = false;
  double spent_earlier = 0;
};

struct LoopParts {
  Journal& journal;
  ModelBinding& binding;
  Gate& gate;
  Guards& guards;
  Workspace& workspace;
  Subagents& subagents;
  UsageTracker& usage_tracker;
  UserPrompter& prompter;
  const LoopOptions& rules;
  const Secrets& secrets;
  std::function<Result<>()> between_steps;  ///< May add messages to the history.
  std::function<Result<std::unique_ptr<Trial>>()> begin_trial;
  BackgroundJobs* jobs = nullptr;
  const Knowledge* knowledge = nullptr;
};

/// The loop for one prompt: ask the model, run its calls, repeat until it answers.
class AgentLoop {
 public:
  AgentLoop(LoopParts parts, std::stop_token stop)
      : parts_(std::move(parts)),
        stop_(std::move(stop)),
        evidence_(parts_.workspace),
        first_preamble_(parts_.binding.preamble()),
        context_(make_context()) {}

  event::RunEnd go(UserMessage prompt, std::optional<ToolCall> first_call);

  /// The tail of the last check's output, if that check failed.
  [[nodiscard]] const std::string& check_output() const { return check_output_; }

 private:
  /// The run's end, or nullopt if the run continues.
  using Next = Result<std::optional<event::RunEnd>>;

  Result<> begin(UserMessage prompt);
  Result<event::RunEnd> until_accepted();
  Result<event::RunEnd> loop();
  Next act_first(ToolCall call);
  Result<> record_subagent_reports();
  Result<> record_ended_jobs();
  Result<> record_uncommitted_changes();
  Result<> record_folder_instructions(std::span<const CallOutcome> outcomes);
  std::optional<event::RunEnd> reached_cap(std::size_t step);
  std::shared_ptr<const Preamble> stricter_preamble();
  Result<Reply> ask_model(std::size_t step);
  ModelResult<Reply> ask_this_model(std::size_t step);
  Result<> record(const Reply& reply);
  Next act(const std::vector<ToolCall>& calls);
  Next judge(const Reply& reply);
  Next conclude(std::string answer, Claim claim);
  Next verify(std::string answer);
  Next try_again(Objection objection);
  Result<> nudge(std::string cause, std::string text);
  Result<CallResult> run_verify();
  void announce_reply(const Reply& reply);

  /// Services for the harness, defined in agent_loop_harness.cpp.
  RunContext make_context();
  Next run_harness();
  Result<Reply> ask_for_harness(Preamble preamble, const History& history);
  Result<CallResult> call_for_harness(const std::string& tool, const json::Object& arguments);

  LoopParts parts_;
  std::stop_token stop_;
  EvidenceCollector evidence_;
  std::shared_ptr<const Preamble> first_preamble_;  ///< `context_` borrows its tools.
  RunContext context_;
  bool led_ = false;                   ///< The harness has had its chance to lead.
  std::optional<event::RunEnd> halt_;  ///< Set if the run ended while the harness was leading.
  Usage harness_usage_;
  std::size_t harness_calls_ = 0;
  std::string check_output_;
  std::optional<ToolCall> first_call_;
  bool owes_git_status_ = false;
  std::optional<UncommittedChanges> uncommitted_;
  std::string written_;  ///< The last reply's text, as the model wrote it.
  std::string shown_;    ///< The same text as shown to the user, after extensions edited it.
  std::size_t step_ = 0;
  std::size_t nudges_in_a_row_ = 0;
  bool hold_to_schema_ = false;
  bool must_act_ = false;
  bool no_thinking_ = false;
  bool told_cost_unknown_ = false;
};

/// Converts the error that stopped a run into its RunEnd.
event::RunEnd stopped_by(Error error);

}  // namespace rein::agent
