#include "agent/agent_loop.hpp"

#include <algorithm>

#include "agent/standing_instructions.hpp"
#include "agent/structured_output.hpp"
#include "agent/verify_command.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

constexpr std::size_t most_nudges = 2;
constexpr std::size_t warn_at_repeat = 3;
constexpr std::size_t stop_at_repeat = 5;
constexpr std::string_view cut_call = "the reply ended inside a tool call, so nothing ran";

/// Ends the run with the cause `usage`, so that it is not retried: no attempt gets past a cost
/// limit.
event::RunEnd over_budget(std::string why, std::string hint) {
  return {RunStatus::unfinished, {}, {std::move(why), std::move(hint), Cause::usage}};
}

event::RunEnd unfinished(std::string why, std::string hint = {}, std::string text = {}) {
  return {RunStatus::unfinished, std::move(text), {std::move(why), std::move(hint)}};
}

bool is_tool_result(const MessagePtr& message) {
  return std::holds_alternative<ToolResult>(*message);
}

}  // namespace

event::RunEnd stopped_by(Error error) {
  RunStatus status = RunStatus::failed;
  if (error.cause == Cause::cancelled) status = RunStatus::cancelled;
  if (error.cause == Cause::blocked) status = RunStatus::blocked;
  return {.status = status, .why = std::move(error)};
}

event::RunEnd AgentLoop::go(UserMessage prompt, std::optional<ToolCall> first_call) {
  first_call_ = std::move(first_call);
  if (const auto begun = begin(std::move(prompt)); !begun) return stopped_by(begun.error());
  auto end = until_accepted();
  if (parts_.rules.awaits_subagents) parts_.subagents.dismiss();
  if (parts_.rules.awaits_subagents && end) std::ignore = record_subagent_reports();
  if (end && !stop_.stop_requested())
    if (auto synced = parts_.journal.sync(); !synced) end = std::unexpected(synced.error());
  if (end && shown_ != written_ && !end->text.empty()) end->text = shown_;
  event::RunEnd report = evidence_.report(end ? std::move(*end) : stopped_by(end.error()), stop_);
  if (const auto settled = parts_.workspace.settle(); !settled) {
    report.status = RunStatus::failed;
    report.why = settled.error();
  }
  return report;
}

Result<> AgentLoop::begin(UserMessage prompt) {
  context_.may_lead = parts_.rules.answer_schema.is_null() && !first_call_ &&
                      prompt.images.empty() && parts_.guards.agent().id.empty();
  owes_git_status_ = parts_.guards.agent().id.empty() &&
                     first_preamble_->system.contains(changes_not_checked) &&
                     std::ranges::none_of(parts_.journal.conversation().history, is_tool_result);
  // The harness's text goes in the message, not the system prompt, so the request prefix stays
  // cacheable.
  add_paragraph(prompt.text, parts_.binding.harness().begin(prompt, context_));
  if (prompt.typed == prompt.text.size()) prompt.typed = 0;
  // Check before recording: a prompt that is too large to send would break every later request.
  REIN_TRY(parts_.binding.compactor().check_fits(estimate_tokens(prompt)));
  REIN_TRY(parts_.gate.close_unanswered());
  const ModelChoice& choice = parts_.binding.client().info().choice;
  // A resumed session must not start on a fallback.
  if (parts_.journal.conversation().model != choice && !parts_.binding.on_fallback())
    REIN_TRY(parts_.journal.record(choice));
  return parts_.journal.record(share(std::move(prompt)));
}

Result<event::RunEnd> AgentLoop::until_accepted() {
  for (std::size_t retries = 0;; ++retries) {
    const auto looped = loop();
    event::RunEnd end = looped ? *looped : stopped_by(looped.error());
    if (end.status == RunStatus::cancelled) return end;
    const Reaction reaction = parts_.guards.on_answer(end, retries, stop_);
    if (stop_.stop_requested()) return cancelled();
    const bool cannot_go_on = end.status == RunStatus::blocked || end.why.cause == Cause::disk_full;
    if (reaction.action == Reaction::Action::go_on || cannot_go_on) return end;
    if (reaction.action == Reaction::Action::stop)
      return event::RunEnd{RunStatus::blocked, end.text, stopped_by_hook(reaction.reason).error()};
    if (retries < reaction.most_retries)
      REIN_TRY(nudge("hook", reaction.reason));
    else if (end.status == RunStatus::completed)
      return unfinished(fmt::format("a hook still refuses the answer after {} retries: {}", retries,
                                    reaction.reason),
                        {}, end.text);
    else
      return end;
  }
}

Result<event::RunEnd> AgentLoop::loop() {
  if (!std::exchange(led_, true))
    if (auto end = REIN_TRY(run_harness())) return *end;
  if (first_call_)
    if (auto end = REIN_TRY(act_first(*std::exchange(first_call_, {})))) return *end;
  while (true) {
    if (stop_.stop_requested()) return cancelled();
    if (auto end = reached_cap(++step_)) return *end;
    REIN_TRY(record_uncommitted_changes());
    if (step_ > 1) REIN_TRY(parts_.between_steps());
    REIN_TRY(record_subagent_reports());
    REIN_TRY(record_ended_jobs());
    parts_.binding.refresh(stop_);
    REIN_TRY(parts_.binding.compactor().keep_room(stop_));
    const Reply reply = REIN_TRY(ask_model(step_));
    REIN_TRY(record(reply));
    const auto& calls = reply.message.calls;
    // An answer is not final while subagents have yet to report.
    if (calls.empty() && parts_.rules.awaits_subagents && parts_.subagents.await_all(stop_))
      continue;
    if (auto end = REIN_TRY(calls.empty() ? judge(reply) : act(calls))) return *end;
  }
}

AgentLoop::Next AgentLoop::act_first(ToolCall call) {
  call.id = random_id(9);
  parts_.journal.redactor().hide_keys(call);
  REIN_TRY(parts_.journal.record(share(AssistantMessage{.calls = {call}})));
  parts_.journal.announce(event::CallProposed{call});
  return act({call});
}

Result<> AgentLoop::record_subagent_reports() {
  for (const Subagents::Report& report : parts_.subagents.news()) {
    evidence_.adopt(report.evidence);
    REIN_TRY(parts_.journal.record(report.as_note(parts_.binding.compactor().output_limit(1))));
  }
  return {};
}

Result<> AgentLoop::record_ended_jobs() {
  if (parts_.jobs == nullptr) return {};
  std::string note;
  for (const JobSummary& job : parts_.jobs->take_ended()) {
    if (job.command) evidence_.observe(*job.command);
    note += fmt::format("Job {} (`{}`) {}. ", job.id, excerpt(job.line, 100), job.state);
  }
  if (note.empty()) return {};
  return parts_.journal.record(share(UserMessage{
      .text = fmt::format("[{}The job tool has the output.]", note), .origin = Origin::note}));
}

Result<> AgentLoop::record_uncommitted_changes() {
  const History& history = parts_.journal.conversation().history;
  if (owes_git_status_ && !uncommitted_ && !history.empty() && is_tool_result(history.back()))
    uncommitted_.emplace(parts_.workspace, parts_.guards.planning(), stop_);
  std::string note = uncommitted_ ? uncommitted_->take_note() : "";
  if (note.empty()) return {};
  return parts_.journal.record(share(UserMessage{.text = std::move(note), .origin = Origin::note}));
}

/// Gives the model the instructions for the places that it has just worked in, unless it has them.
/// What does not fit into this step comes when it next works there.
Result<> AgentLoop::record_folder_instructions(std::span<const CallOutcome> outcomes) {
  if (parts_.knowledge == nullptr || !parts_.knowledge->instructions_for) return {};
  const std::size_t limit = parts_.binding.compactor().output_limit(2);
  std::size_t given = 0;
  for (const CallOutcome& outcome : outcomes) {
    if (!outcome.executed) continue;
    const FolderInstructions found =
        parts_.knowledge->instructions_for(outcome.call, outcome.effect, parts_.workspace);
    for (const std::string& warning : found.warnings) parts_.journal.notice(Level::warn, warning);
    for (const Item& file : found.files) {
      UserMessage note = instructions_note(parts_.workspace.shown(file.key), file.detail, limit);
      if ((given > 0 && given + note.text.size() > limit) ||
          holds_standing(parts_.journal.conversation().history, note.text))
        continue;
      given += note.text.size();
      REIN_TRY(parts_.journal.record(share(std::move(note))));
    }
  }
  return {};
}

std::optional<event::RunEnd> AgentLoop::reached_cap(std::size_t step) {
  const LoopOptions& rules = parts_.rules;
  const ModelClient& model = parts_.binding.client();
  const bool own_limit = step > rules.max_turns;
  if (own_limit || !parts_.usage_tracker.take_turn())
    return unfinished(
        fmt::format(
            "the limit of {} was reached",
            plural(own_limit ? rules.max_turns : parts_.usage_tracker.most_turns(), "model call")),
        "Go on with --continue, or raise --max-turns.");
  if (!rules.max_cost) return std::nullopt;
  if (const double spent = rules.spent_earlier + model.spent();
      spent > 0 && spent >= *rules.max_cost)
    return over_budget(
        fmt::format("${:.4f} is spent, and the limit is ${}", spent, *rules.max_cost),
        "Go on with --continue, or raise --max-cost.");
  if (!model.cost_unknown()) return std::nullopt;
  if (!model.info().on_this_machine)
    return over_budget("the server told no cost, so --max-cost cannot be kept",
                       "Set `price` in the agent file.");
  if (!std::exchange(told_cost_unknown_, true))
    parts_.journal.notice(Level::warn,
                          "this local model has no `price`, so --max-cost counts it as free");
  return std::nullopt;
}

/// Returns the preamble for the one request after a model mistake, or null to use the usual one.
std::shared_ptr<const Preamble> AgentLoop::stricter_preamble() {
  if (!hold_to_schema_ && !must_act_ && !no_thinking_) return nullptr;
  Preamble held = *parts_.binding.preamble();
  if (std::exchange(hold_to_schema_, false)) held.answer_schema = parts_.rules.answer_schema;
  held.must_act = std::exchange(must_act_, false);
  held.no_thinking = std::exchange(no_thinking_, false);
  return std::make_shared<const Preamble>(std::move(held));
}

Result<Reply> AgentLoop::ask_model(std::size_t step) {
  const ModelClient* const first = &parts_.binding.client();
  auto reply = parts_.binding.with_fallback(
      [&]() -> ModelResult<Reply> {
        // Another model may have a smaller window.
        if (&parts_.binding.client() != first)
          if (const auto fits = parts_.binding.compactor().keep_room(stop_); !fits)
            return std::unexpected(ModelError{.error = fits.error()});
        return ask_this_model(step);
      },
      stop_);
  if (!reply) return std::unexpected(reply.error().error);
  return std::move(*reply);
}

ModelResult<Reply> AgentLoop::ask_this_model(std::size_t step) {
  ModelClient& model = parts_.binding.client();
  Compactor& compactor = parts_.binding.compactor();
  const auto request = [&] {
    return ModelRequest{parts_.binding.preamble(), parts_.journal.conversation().history};
  };
  if (model.take_outgrown()) std::ignore = compactor.compact(Urgency::overflow, stop_);
  if (auto held = stricter_preamble()) {
    auto reply = model.ask({std::move(held), request().history}, step, stop_);
    if (reply) return reply;
    // Many servers reject some or all schemas, so fall back to the plain request below.
    const ModelError& failure = reply.error();
    if (failure.busy || (failure.kind == ModelError::Kind::fatal && !failure.suspect)) return reply;
  }
  auto reply = model.ask(request(), step, stop_);
  while (!reply && reply.error().limit == ModelError::Limit::bytes &&
         model.omit_older_images(request().history))
    reply = model.ask(request(), step, stop_);
  if (!reply && reply.error().kind == ModelError::Kind::overflow) {
    const auto compacted = compactor.compact(Urgency::overflow, stop_);
    if (compacted)
      reply = model.ask(request(), step, stop_);
    else if (compacted.error().cause != Cause::other)
      return std::unexpected(ModelError{.error = compacted.error()});
  }
  if (reply) return reply;
  // If a new prompt overflows even so, an earlier one that compaction keeps may be the cause.
  const auto* last = std::get_if<UserMessage>(request().history.back().get());
  const bool overflows =
      reply.error().kind == ModelError::Kind::overflow && last != nullptr && last->by_user();
  if (!reply.error().suspect && !overflows) return reply;
  const auto may_spend = [&] {
    const LoopOptions& rules = parts_.rules;
    return !rules.max_cost || rules.spent_earlier + model.spent() <= *rules.max_cost;
  };
  return model.ask_without_refused(request(), reply.error(), step, may_spend, stop_);
}

Result<> AgentLoop::record(const Reply& reply) {
  Journal& journal = parts_.journal;
  if (auto recorded = journal.record(share(reply.message)); !recorded) {
    journal.announce(event::TurnEnd{StopReason::error, recorded.error().message});
    return recorded;
  }
  announce_reply(reply);
  return {};
}

void AgentLoop::announce_reply(const Reply& reply) {
  Journal& journal = parts_.journal;
  journal.announce(
      event::AssistantText{shown_ = parts_.binding.client().reveal(reply.message.text, stop_)});
  written_ = reply.message.text;
  for (const ToolCall& call : reply.message.calls) journal.announce(event::CallProposed{call});
  journal.announce(event::TurnEnd{reply.stop, reply.call_cut ? std::string(cut_call) : ""});
}

AgentLoop::Next AgentLoop::act(const std::vector<ToolCall>& calls) {
  nudges_in_a_row_ = 0;
  const WallTime started = parts_.workspace.now();
  const auto passed =
      parts_.gate.pass(calls, parts_.binding.compactor().output_limit(calls.size()), stop_);
  const std::size_t repeats_before = evidence_.repeats();
  evidence_.observe(passed.outcomes, started);
  if (stop_.stop_requested()) return cancelled();
  REIN_TRY(passed.health);
  REIN_TRY(record_folder_instructions(passed.outcomes));
  if (evidence_.repeats() >= stop_at_repeat)
    return unfinished(fmt::format(
        "the model made the same call {} times in a row, with the same result", stop_at_repeat));
  if (evidence_.repeats() == warn_at_repeat && repeats_before < warn_at_repeat)
    REIN_TRY(nudge(
        "repeated_call",
        "You have made the same call three times and got the same result. Do something else, or "
        "give your final answer."));
  return std::nullopt;
}

AgentLoop::Next AgentLoop::judge(const Reply& reply) {
  const std::string& text = reply.message.text;
  if (reply.call_cut)
    return try_again({"cut_call", std::string(cut_call),
                      "Take a smaller step: write a short file first, and add to it with edit."});
  if (reply.stop == StopReason::error)
    return unfinished(
        fmt::format("the provider refused to finish the reply{}{}",
                    reply.refusal.empty() ? "" : ": ", reply.refusal),
        "If it refuses again, take the prompt back with /undo, or choose another model.", text);
  if (!reply.malformed.empty())
    return try_again(
        {"malformed_call", reply.malformed + ", so nothing ran", "Make the call again.", true});
  no_thinking_ = reply.overthought;
  if (reply.overthought)
    return try_again(
        {"long_thinking", "the thinking went on past its bound", "Take the next step now."});
  if (trim(text).empty())
    return try_again(
        {"empty_reply",
         reply.message.reasoning.empty() ? "the reply was empty" : "the reply held only reasoning",
         "Call a tool, or give your final answer.", true});
  const Claim claim = claim_in(text);
  if (parts_.rules.task && claim == Claim::blocked) {
    if (auto objection = parts_.binding.harness().object_to(
            text, evidence_.run_state(nudges_in_a_row_), context_))
      return try_again(std::move(*objection));
    return unfinished("the model says that it is blocked", {}, text);
  }
  if (const json::Value& schema = parts_.rules.answer_schema; !schema.is_null()) {
    auto answer = checked_answer(text, schema);
    if (answer) return conclude(std::move(*answer), Claim::done);
    hold_to_schema_ = true;
    return try_again({"schema", answer.error().message, "Send only the corrected JSON."});
  }
  if (reply.stop == StopReason::length && !parts_.rules.task)
    return unfinished("the answer was cut at the model's output limit",
                      "Ask for the rest with --continue.", text);
  return conclude(text, claim);
}

AgentLoop::Next AgentLoop::conclude(std::string answer, Claim claim) {
  std::optional<Objection> objection;
  if (claim == Claim::done && !parts_.rules.verify.empty() && !parts_.guards.planning())
    return verify(std::move(answer));
  const RunState run_state = evidence_.run_state(nudges_in_a_row_);
  if (parts_.rules.task) objection = against_ending(claim, answer, run_state);
  if (!objection) objection = parts_.binding.harness().object_to(answer, run_state, context_);
  if (objection) return try_again(std::move(*objection));
  return event::RunEnd{.text = std::move(answer)};
}

/// Runs the `verify` command. If it fails, the result's `refusal` says how.
Result<CallResult> AgentLoop::run_verify() {
  const std::string shown = excerpt(split(trim(parts_.rules.verify), '\n').front(), 80);
  parts_.journal.notice(Level::info, "running the check: " + shown);
  const Effect effect{Effect::Kind::execute, parts_.rules.verify};
  REIN_TRY(parts_.gate.before_change(effect, stop_));
  const auto ran =
      run_check(parts_.rules.verify, parts_.workspace, parts_.secrets,
                std::min<std::size_t>(parts_.binding.compactor().output_limit(1), 4000), stop_);
  REIN_TRY(parts_.gate.after_change(effect));
  const CheckResult check = REIN_TRY(ran);
  evidence_.checked(check.exit.ok());
  check_output_ = check.exit.ok() ? "" : check.tail;
  if (check.exit.ok()) return CallResult{.text = check.tail};
  const std::string how = check.exit.kind == Exit::Kind::timed_out
                              ? "timed out"
                              : fmt::format("failed with exit code {}", check.exit.code);
  return CallResult{Status::failed, check.tail, {fmt::format("the check `{}` {}", shown, how)}};
}

AgentLoop::Next AgentLoop::verify(std::string answer) {
  const CallResult check = REIN_TRY(run_verify());
  if (check.ok()) return event::RunEnd{.text = std::move(answer)};
  return try_again({"verify", check.refusal.message,
                    fmt::format("Fix the cause, then end with DONE: again.{}{}",
                                check.text.empty() ? "" : " Its output ends:\n", check.text),
                    true});
}

AgentLoop::Next AgentLoop::try_again(Objection objection) {
  if (nudges_in_a_row_++ == most_nudges) return unfinished(std::move(objection.problem));
  must_act_ = objection.demands_action && parts_.binding.harness().forces_calls();
  std::string text = fmt::format("That did not work: {}. {}", objection.problem, objection.advice);
  if (must_act_ && parts_.rules.task)
    text += fmt::format(
        "\nThe task: {}\nReply with a call in JSON. Only if all of it is done: {{\"answer\": "
        "\"DONE: ...\"}}",
        excerpt(parts_.guards.prompt(), 300));
  REIN_TRY(nudge(std::move(objection.cause), std::move(text)));
  return std::nullopt;
}

Result<> AgentLoop::nudge(std::string cause, std::string text) {
  REIN_TRY(parts_.journal.record(share(UserMessage{.text = text, .origin = Origin::nudge})));
  parts_.journal.announce(event::Nudge{std::move(cause), std::move(text)});
  return {};
}

}  // namespace rein::agent
