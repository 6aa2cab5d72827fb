#include "harness/attempts/step_solver.hpp"

#include <algorithm>
#include <deque>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "harness/attempts/exact_operations.hpp"
#include "harness/attempts/test_failure.hpp"
#include "harness/preconditions.hpp"
#include "harness/project_brief.hpp"

namespace rein::harness {
namespace {

using Kind = StepResult::Kind;

constexpr std::size_t most_attempts = 6;
constexpr long most_rivals = 3;
constexpr std::size_t most_repeats = 3;

/// The first answer is sampled greedily. Retries need a higher temperature in order to differ.
constexpr double retry_temperature = 0.7;
/// A retry that corrects or confirms the last answer should stay closer to it.
constexpr double careful_temperature = 0.3;

/// Whether a call failed. Error messages count too, because a pipe hides the exit code of all but
/// its last command.
bool complains(const CallResult& result) {
  return !result.ok() ||
         has_phrase(result.text,
                    "No such file or directory|command not found|fatal: \\w+|syntax error");
}

/// The line of a failed call's output that says what went wrong.
std::string_view error_line(std::string_view output) {
  const Lines lines = split_lines(output);
  const auto marked = std::ranges::find_if(
      lines, [](std::string_view line) { return starts_with_phrase(line, "error|fatal"); });
  return lines.empty() ? "" : trim(marked == lines.end() ? lines.back() : *marked);
}

/// Whether the prefill broke the block's indentation. Some models encode a newline and the
/// following indentation as one token, so after a bare newline they end the block or indent by one
/// space.
bool lost_indentation(std::string_view block, std::string_view start) {
  if (!block.starts_with(start)) return false;
  const std::string_view body = block.substr(start.size());
  return trim(body).empty() || indentation_of(body) == " ";
}

bool has_open_fence(std::string_view block) {
  const auto is_fence = [](std::string_view line) { return trim(line).starts_with("```"); };
  return std::ranges::count_if(split_lines(block), is_fence) % 2 != 0;
}

/// Whether the step asks for nothing but passing tests.
bool only_wants_passing(const StepContext& context, const RunContext& run) {
  return is_about_failure(context, run) && context.functions.empty() &&
         std::ranges::all_of(context.paths, is_test, &NamedPath::path) &&
         has_only_words(context.step.wording,
                        "make get fix repair debug test tests suite build check unit failing "
                        "failed fail fails broken pass "
                        "passes passing green red again so they is are in");
}

}  // namespace

Result<> StepSolver::prepare() {
  checks_.emplace(context_, position_, project_, run_);
  REIN_TRY(checks_->run_baseline());
  git_before_ = project_.git_state();
  trial_.reset();
  trial_ = REIN_TRY(run_.begin_trial());
  return {};
}

Result<StepResult> StepSolver::solve() {
  const auto was_deleted = [&](const NamedPath& named) {
    return !named.exists && std::ranges::count(progress_.changed, named.path) > 0;
  };
  const bool was_done = has_phrase(context_.step.verb, "delete|remove") &&
                        !context_.paths.empty() && std::ranges::all_of(context_.paths, was_deleted);
  if (std::string missing = missing_premise(request_, context_, project_);
      !missing.empty() && !was_done)
    return StepResult{.why = {std::move(missing), "Check the name in the request."}};
  expectations_ = expectations_of(context_, project_);
  REIN_TRY(prepare());
  if (was_done || (checks_->all_pass() && only_wants_passing(context_, run_))) {
    Checks::CheckReport verdict = REIN_TRY(checks_->judge());
    if (!verdict.problem.empty()) return StepResult{.why = {std::move(verdict.problem)}};
    return StepResult{.kind = Kind::already_done, .seen = std::move(verdict.passed)};
  }
  if (auto done = REIN_TRY(try_exact_operation())) return *done;
  return try_questions();
}

Result<std::optional<StepResult>> StepSolver::try_exact_operation() {
  auto operation = exact_operation(context_, progress_.changed, project_);
  if (!operation) return std::nullopt;
  run_.prompter.tell(Level::info, "no model is needed to " + operation->name);
  Attempt attempt{.calls = std::move(operation->calls),
                  .allowance = {.targets = std::move(operation->paths),
                                .exact = true,
                                .runs_script = operation->runs_script}};
  REIN_TRY(carry_out(attempt));
  auto settled = REIN_TRY(settle(attempt));
  // The operation did exactly what was asked, so do not fall back to the model: it could pass the
  // old tests only by doing less.
  if (!settled && tried_.back().doubtful) return REIN_TRY(choose_or_fail());
  return settled;
}

Result<StepResult> StepSolver::try_questions() {
  std::vector<Question> questions =
      questions_for(context_, checks_->failure(), progress_.commands, progress_.changed, project_);
  if (questions.empty())
    return StepResult{
        .why = {"rein cannot find where in the project to make this change", "Name the file."}};
  struct Asking {
    const Question* question = nullptr;
    std::optional<Attempt> last;
    std::size_t round = 0;
  };
  std::deque<Asking> queue;
  for (const Question& question : questions) queue.push_back({&question});
  std::size_t repeats = 0;
  for (std::size_t asked = 0; asked < most_attempts && repeats < most_repeats && !queue.empty();
       ++asked) {
    Asking now = std::move(queue.front());
    queue.pop_front();
    Attempt attempt = REIN_TRY(ask(*now.question, now.last ? &*now.last : nullptr, now.round++));
    // Do not rerun calls that have already failed.
    const auto same = std::ranges::find(tried_, attempt.calls, &Attempt::calls);
    if (attempt.problem.empty() && same != tried_.end() && !same->problem.empty()) {
      attempt.problem = "it repeats an earlier attempt";
      ++repeats;
    }
    if (attempt.problem.empty()) REIN_TRY(carry_out(attempt));
    if (attempt.partial) {
      run_.prompter.tell(Level::info, "fewer tests fail now, so that change stays for the moment");
      keep(attempt);
      const StepContext again = resolve_step(request_, context_.step, {}, project_);
      return StepSolver(request_, again, position_, progress_, project_, run_).solve();
    }
    if (auto done = REIN_TRY(settle(attempt))) return *done;
    // Few attempts are confirmed later than this, and each takes the model up to a minute.
    if (tried_.end() - std::ranges::find(tried_, "", &Attempt::problem) >= most_rivals) break;

    const bool needs_other_form = attempt.problem.empty() && now.question->error_prone;
    if (needs_other_form && !now.question->has_reliable_hint) continue;
    const bool may_fix_itself = !attempt.output.empty() && now.round == 1 &&
                                attempt.verdict.problem.empty() &&
                                std::ranges::count(tried_, "", &Attempt::problem) == 0;
    const bool stays = !needs_other_form && (attempt.problem.empty() || may_fix_itself);
    now.last = std::move(attempt);
    queue.insert(stays ? queue.begin() : queue.end(), std::move(now));
  }
  return choose_or_fail();
}

Result<StepSolver::Attempt> StepSolver::ask(const Question& question, const Attempt* last,
                                            std::size_t round) {
  for (const std::string& path : question.allowance.targets)
    if (round == 0 && !has_phrase(request_.text, "syntax|parse|invalid|valid") &&
        checks_->failure().empty() && !syntax_error_in(path, project_, run_).empty())
      broken_before_.insert(path);
  Attempt attempt{.allowance = question.allowance};
  add_part(attempt.prompt, question.context);
  add_part(attempt.prompt, progress_.notes);
  add_part(attempt.prompt, fmt::format("Task: {}\n{}", context_.step.text, question.instruction));
  attempt.prompt = utf8::repair(attempt.prompt);
  History dialogue = progress_.dialogue;
  dialogue.push_back(share(UserMessage{.text = attempt.prompt}));
  // Show the failed answer only on every other retry, because the model tends to copy it.
  const bool explains =
      last != nullptr && !last->problem.empty() && !last->calls.empty() && round % 2 == 1;
  if (explains) {
    dialogue.push_back(share(AssistantMessage{.text = last->reply}));
    std::string complaint = fmt::format("That was undone, because {}.", last->problem);
    for (const Expectation& one : expectations_)
      if (!last->problem.contains(one.text()))
        complaint += fmt::format(" Make sure that {}.", one.text());
    add_part(complaint, last->output);
    add_part(complaint, "Write a corrected version.");
    dialogue.push_back(share(UserMessage{.text = complaint}));
  }
  // Use a longer fence only when needed: a small model closes it with three backticks and talks on.
  const bool may_hold_code =
      question.language == "markdown" &&
      has_phrase(context_.step.text, "code|examples?|commands?|snippet|usage");
  const std::string fence = may_hold_code || question.context.contains("````") ? "````" : "```";
  std::string start = question.start;
  if (progress_.omits_newline && start.ends_with('\n')) start.pop_back();
  const Reply reply = REIN_TRY(run_.ask(
      {.system = progress_.system,
       .max_output = question.most_tokens,
       .keep_loaded = true,
       .temperature = round == 0 && progress_.notes.empty() ? 0
                      : explains || (last != nullptr && last->problem.empty() && round == 1)
                          ? careful_temperature
                          : retry_temperature,
       .stop = question.one_line ? "\n" : fence,
       .reply_start = fmt::format("{}{}\n{}", fence, question.language, start)},
      dialogue));
  attempt.reply = reply.message.text;
  const auto block = block_in(attempt.reply);
  if (block && start.ends_with('\n') && lost_indentation(*block, start)) {
    progress_.omits_newline = true;
    return ask(question, last, round);
  }
  if (block && has_open_fence(*block))
    attempt.problem = "it leaves a code fence open";
  else if (block && reply.stop != StopReason::length)
    attempt.calls = question.calls_for(*block);
  if (attempt.calls.empty() && attempt.problem.empty())
    attempt.problem = !block                             ? "the reply holds no code"
                      : reply.stop == StopReason::length ? "the reply is too long"
                                                         : "it changes nothing";
  return attempt;
}

Result<> StepSolver::carry_out(Attempt& attempt) {
  for (const FunctionCall& call : attempt.calls) {
    const CallResult result = REIN_TRY(run_.call(call.tool, call.arguments));
    attempt.external = attempt.external || result.external;
    progress_.acted_outside = progress_.acted_outside || result.external;
    if (result.status == Status::blocked) refusal_ = result.refusal;
    if (!complains(result)) continue;
    attempt.output = failure_excerpt(result.text, run_.workspace.root(), {});
    const std::string why = excerpt(error_line(attempt.output), 160);
    attempt.problem = why.empty() ? "it failed" : "it failed: " + why;
    return {};
  }
  return judge(attempt);
}

Result<> StepSolver::judge(Attempt& attempt) {
  attempt.effect = REIN_TRY(observe(*trial_, git_before_, project_));
  attempt.allowance.earlier = progress_.changed;
  const auto unmet = std::ranges::find_if(expectations_, [&](const Expectation& one) {
    return !is_met(one, context_, &attempt.effect, project_);
  });
  std::string& problem = attempt.problem;
  // An earlier step may already have done this one, as when creating a branch also switched to it.
  const bool done_by_earlier_step =
      &context_.step != request_.steps.data() && !expectations_.empty();
  if (!attempt.effect.changed_anything() && !done_by_earlier_step && !attempt.external &&
      !attempt.allowance.runs_script)
    problem = "it changes nothing";
  if (problem.empty()) problem = damage_in(attempt.effect, context_, attempt.allowance, project_);
  if (problem.empty() && unmet != expectations_.end())
    problem = "afterwards it is not true that " + unmet->text();
  if (problem.empty() && context_.topic != StepContext::Topic::git)
    problem = new_syntax_error(attempt.effect, broken_before_, project_, run_);
  if (!problem.empty()) return {};
  attempt.verdict = REIN_TRY(checks_->judge());
  problem = attempt.verdict.problem;
  attempt.output = attempt.verdict.output;
  attempt.doubtful = attempt.verdict.regression;
  attempt.partial = attempt.verdict.progress;
  attempt.certain = !attempt.verdict.proofs.empty() || attempt.allowance.exact ||
                    attempt.external ||
                    (!attempt.effect.archives.empty() && context_.says_only(phrases::packing)) ||
                    (!attempt.allowance.wrote_code && pins_result(expectations_, context_));
  return {};
}

/// Of the answers to a question that pass the checks, only the first can be confirmed. Later
/// samples are noisier, and two of them often agree on the same mistake.
bool StepSolver::may_be_confirmed(const Attempt& attempt) const {
  return &attempt == std::to_address(std::ranges::find_if(tried_, [&](const Attempt& one) {
    return one.problem.empty() && one.prompt == attempt.prompt;
  }));
}

/// Keeps or discards the attempt that is currently applied. Returns the step's result, or nullopt
/// if more attempts are needed.
Result<std::optional<StepResult>> StepSolver::settle(Attempt& attempt) {
  const bool agrees = std::ranges::any_of(tried_, [&](const Attempt& other) {
    return may_be_confirmed(other) && other.effect.fingerprint() == attempt.effect.fingerprint();
  });
  if (attempt.problem.empty() && attempt.verdict.proofs.empty() && !attempt.external &&
      deletes_conditionally(context_)) {
    attempt.problem = "rein cannot check the request's condition";
    attempt.doubtful = true;
    REIN_TRY(discard());
    tried_.push_back(attempt);
    return REIN_TRY(choose_or_fail());
  }
  if (attempt.problem.empty() && (attempt.certain || agrees)) return keep(attempt);
  REIN_TRY(discard());
  tried_.push_back(attempt);
  const std::string verdict = attempt.problem.empty()
                                  ? "nothing here can test it, so a second attempt has to agree"
                                  : attempt.problem;
  run_.prompter.tell(Level::info,
                     fmt::format("attempt {} was discarded: {}", tried_.size(), verdict));
  if (!attempt.problem.empty() && std::ranges::count(result_.failures, verdict) == 0)
    result_.failures.push_back(verdict);
  if (refusal_) return StepResult{.kind = Kind::blocked, .why = *refusal_};
  if (!attempt.external) return std::nullopt;
  result_.why = {"an attempt acted outside the project and failed, so rein did not repeat it",
                 "Check what it did there."};
  return result_;
}

Result<StepResult> StepSolver::choose_or_fail() {
  auto best = std::ranges::find(tried_, "", &Attempt::problem);
  if (best == tried_.end()) best = std::ranges::find(tried_, true, &Attempt::doubtful);
  if (best == tried_.end()) {
    result_.why = {fmt::format("none of {} did it", plural(tried_.size(), "attempt")),
                   "Name the file and the change, give an example, or use a stronger model."};
    return result_;
  }
  const std::string doubt = best->doubtful
                                ? best->problem
                                : "nothing here can test it, and no second attempt agreed with it";
  std::string shown = best->effect.diff(project_);
  for (const FunctionCall& call : best->calls)
    if (const json::Value* command = call.arguments.if_contains("command"))
      add_part(shown, json::View(*command).text());
  shown = utf8::repair(cut_middle(shown, 4000));
  const auto agreed = run_.prompter.confirm(
      fmt::format("{}\nThis is the best attempt, but {}. Apply it?", trim(shown), doubt),
      run_.stop);
  if (run_.stop.stop_requested()) return cancelled();
  if (agreed != true) {
    result_.why = {
        agreed ? "you declined the best attempt"
               : "rein cannot tell whether the best attempt is right: " + doubt,
        agreed ? "" : "Add --verify or an example, or run rein at a terminal to choose."};
    if (!agreed) result_.best_diff = shown;
    return result_;
  }
  return apply_again(*best);
}

Result<StepResult> StepSolver::apply_again(const Attempt& chosen) {
  Attempt again{chosen.calls, chosen.allowance, chosen.prompt, chosen.reply};
  REIN_TRY(carry_out(again));
  if (again.problem.empty() || again.doubtful) {
    StepResult kept = keep(again);
    if (again.doubtful) kept.seen.push_back(again.problem);
    return kept;
  }
  REIN_TRY(discard());
  result_.why = {"the chosen attempt could not be repeated: " + again.problem};
  return result_;
}

StepResult StepSolver::keep(const Attempt& attempt) {
  trial_.reset();
  if (!attempt.partial) {
    progress_.dialogue.push_back(
        share(UserMessage{.text = attempt.prompt.empty() ? context_.step.text : attempt.prompt}));
    progress_.dialogue.push_back(
        share(AssistantMessage{.text = attempt.reply.empty() ? "Done." : attempt.reply}));
  }
  for (const FunctionCall& call : attempt.calls)
    if (const json::Value* command = call.arguments.if_contains("command"))
      for (const std::string_view line : split_lines(json::View(*command).text()))
        progress_.commands.emplace_back(line);
  for (const FileChange& change : attempt.effect.files) progress_.changed.push_back(change.path);
  for (const auto& [path, code] : attempt.effect.git.dirty)
    if (const auto old = git_before_.dirty.find(path);
        old == git_before_.dirty.end() || old->second != code)
      progress_.changed.push_back(path);
  StepResult kept{
      .kind = Kind::kept, .proofs = attempt.verdict.proofs, .seen = attempt.verdict.passed};
  for (const Expectation& one : expectations_) kept.seen.push_back(one.text());
  if (attempt.external)
    kept.seen.emplace_back("a command that acts outside the project exited with 0");
  return kept;
}

Result<> StepSolver::discard() {
  for (std::string& path : REIN_TRY(trial_->discard()))
    progress_.not_restored.push_back(std::move(path));
  project_.forget();
  return {};
}

}  // namespace rein::harness
