#include "harness/attempts/attempts_harness.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "harness/attempts/reply_prefill.hpp"
#include "harness/attempts/report.hpp"
#include "harness/project_brief.hpp"

namespace rein::harness {
namespace {

constexpr std::size_t most_steps = 6;
constexpr std::size_t most_instruction_bytes = 2000;
constexpr std::size_t remembered_turns = 3;

constexpr std::string_view filling_role =
    "You are an expert programmer. Reply with one code block, and do only what is asked.";
constexpr std::string_view answering_role =
    "You are rein, a coding agent. Answer briefly, from what you are shown of the project where "
    "that helps. If "
    "that does not tell, say so.";

/// Returns the user's last prompts, each followed by the reply that ended its turn.
History last_turns(const History& history) {
  History turns;
  for (const MessagePtr& message : history) {
    const bool awaits_reply = turns.size() % 2 == 1;
    if (const auto* said = std::get_if<UserMessage>(message.get());
        said != nullptr && said->origin == Origin::person) {
      if (awaits_reply) turns.pop_back();
      turns.push_back(share(UserMessage{.text = cut_middle(said->as_typed(), 400)}));
    } else if (const auto* reply = std::get_if<AssistantMessage>(message.get());
               reply != nullptr && reply->calls.empty() && !turns.empty()) {
      if (!awaits_reply) turns.pop_back();
      turns.push_back(share(AssistantMessage{.text = cut_middle(reply->text, 400)}));
    }
  }
  if (turns.size() % 2 == 1) turns.pop_back();
  turns.erase(turns.begin(),
              turns.end() - static_cast<long>(std::min(turns.size(), 2 * remembered_turns)));
  return turns;
}

bool offers(const RunContext& run, std::string_view tool) {
  return std::ranges::count(run.tools, tool, &ToolSpec::name) > 0;
}

/// Whether the model has tools that it can call only in the loop, such as an MCP server's.
bool has_own_tools(const RunContext& run) {
  return std::ranges::any_of(run.tools, [](const ToolSpec& tool) {
    return !is_among(tool.name,
                     "bash read write edit grep glob fetch ask_user plan search_memory skill");
  });
}

/// Whether the request forbids commands or tests, which rein would run to judge an attempt. "Do not
/// run it" forbids neither.
bool forbids_running(std::string_view text) {
  constexpr std::string_view ban = "(do not|don['’]t|never|without) (run|execut)\\w*";
  return has_phrase(text, ban) && !has_phrase(text, fmt::format("{} (it|(the|that) script)", ban));
}

/// Whether a step only asks to be told or shown something.
bool only_looks(const StepContext& context) {
  return has_phrase(
             context.step.verb,
             "run|install|start|build|check|look|read|find|list|search|count|identify|figure|work|"
             "summarize|calculate|compute|sum") &&
         context.topic != StepContext::Topic::git &&
         !has_phrase(context.step.action_wording, "fix|delete|remove|replace|rename|write|save") &&
         std::ranges::none_of(context.paths, &NamedPath::is_result);
}

/// Whether rein can tell where in the project the step applies.
bool is_anchored(const StepContext& context, ProjectView& project, const RunContext& run) {
  if (context.topic != StepContext::Topic::edit || !context.paths.empty() ||
      !context.patterns.empty() || !context.functions.empty() || is_about_failure(context, run) ||
      !run.verify.empty())
    return true;
  if (has_phrase(context.step.verb, "add|create|write|implement|make") && context.values().empty())
    return false;
  const std::vector<CodeLocation> functions = search_functions(context, {}, project);
  return !context.values().empty() || has_phrase(context.step.verb, "enable|disable|turn") ||
         (!functions.empty() && functions[0].score >= 6);
}

}  // namespace

std::unique_ptr<Provider> AttemptsHarness::wrap(std::unique_ptr<Provider> model) const {
  return GuidedHarness::wrap(with_reply_start(std::move(model)));
}

std::shared_ptr<const Preamble> AttemptsHarness::warm_up(
    const std::shared_ptr<const Preamble>& /*of_loop*/) const {
  return std::make_shared<const Preamble>(
      Preamble{.system = system_prompt(filling_role), .keep_loaded = true});
}

std::string AttemptsHarness::system_prompt(std::string_view role) const {
  std::string text(role);
  add_part(text, utf8::head(options().instructions, most_instruction_bytes));
  return text;
}

std::string AttemptsHarness::begin(const UserMessage& prompt, RunContext& run) {
  project_.emplace(run);
  request_ = parse_request(prompt.as_typed());
  notes_ = utf8::tail(trim(std::string_view(prompt.text).substr(prompt.as_typed().size())), 1500);
  earlier_ = last_turns(run.history);
  referent_.clear();
  if (!earlier_.empty())
    referent_ = fmt::format("{}\n{}", std::get<UserMessage>(*earlier_[earlier_.size() - 2]).text,
                            split(std::get<AssistantMessage>(*earlier_.back()).text, '\n')[0]);
  route_ = route_for(run);
  if (route_ == Route::loop) return GuidedHarness::begin(prompt, run);
  expect_of(prompt, run);  // A hook may still send the run back to the loop.
  return {};
}

AttemptsHarness::Route AttemptsHarness::route_for(RunContext& run) {
  if (!run.may_lead || run.planning || request_.steps.empty() ||
      request_.steps.size() > most_steps || !offers(run, "bash") || !offers(run, "edit") ||
      forbids_running(request_.text))
    return Route::loop;
  for (const ToolSpec& tool : run.tools)
    if (has_phrase(request_.text, fmt::format("{0}`? tool|tool `?{0}", RE2::QuoteMeta(tool.name))))
      return Route::loop;
  const Step& first = request_.steps[0];
  const StepContext context = resolve_step(request_, first, referent_, *project_);
  // "If I rename it, what breaks?" has an action verb, but is only a question.
  const bool only_asks =
      starts_with_phrase(request_.text,
                         "how (do|can|could|should|would|to)|what (happens|would|if)") ||
      (request_.text.ends_with('?') &&
       (starts_with_phrase(request_.text, "how|what|why|which") ||
        !has_phrase(request_.text, "(can|could|would|will) (you|we)|please|mind|ok|okay")));
  // "Who wrote it? Just the name, in author.txt" wants a file, and not an answer.
  const bool wants_file = std::ranges::any_of(
      context.paths, [](const NamedPath& named) { return named.is_result && !named.exists; });
  if (((!request_.has_action() && !wants_file) || only_asks) && run.verify.empty()) {
    const bool complains =
        has_phrase(first.wording,
                   "should|must|has to|have "
                   "to|needs|supposed|fails?|failing|crash\\w*|bug|broken|wrong|need|want|typo|"
                   "expect\\w*|instead of|incorrect\\w*|\\w*error|exception");
    const bool names_place = !context.paths.empty() || !context.functions.empty();
    if (is_question(request_.text) ||
        (!complains &&
         !(names_place && starts_with_phrase(first.text, "[a-z]+ (the|all|every|each)")))) {
      const bool is_talk = is_question(request_.text) ||
                           starts_with_phrase(request_.text, "hi|hello|hey|thanks|thank you");
      const bool needs_tools = has_own_tools(run) && !names_place;
      return is_talk && !needs_tools ? Route::answer : Route::loop;
    }
  }
  const bool open_ended =
      has_phrase(first.action_wording,
                 "refactor|improve|review|investigate|optimi[sz]e|moderni[sz]e|port "
                 "(it|this|the)|migrate|redesign") &&
      context.functions.empty() && context.topic != StepContext::Topic::git;
  if (context.leaves_project || open_ended ||
      (request_.steps.size() == 1 && only_looks(context) && run.verify.empty()) ||
      first.verb == "install" || !is_anchored(context, *project_, run))
    return Route::loop;
  const auto trial = run.begin_trial();
  if (trial) return Route::steps;
  if (std::exchange(last_notice_, trial.error().message) != last_notice_)
    run.prompter.tell(Level::info,
                      "the model leads, with the guided harness, since " + last_notice_);
  return Route::loop;
}

Result<std::optional<event::RunEnd>> AttemptsHarness::lead(RunContext& run) {
  if (route_ == Route::loop) return std::nullopt;
  if (route_ == Route::answer) return REIN_TRY(answer(run));
  const auto whole = REIN_TRY(run.begin_trial());
  RunProgress progress{.system = system_prompt(filling_role), .notes = notes_};
  // The model is slow to read earlier turns, so include them only if the request refers back.
  if (has_phrase(request_.steps[0].wording,
                 "it|that|this|them|those|now|also|too|instead|again|same|back|previous"))
    progress.dialogue = earlier_;
  auto end = do_steps(*whole, progress, run);
  if (end) return std::move(*end);
  REIN_TRY(whole->discard());
  return std::unexpected(end.error());
}

Result<event::RunEnd> AttemptsHarness::do_steps(Trial& whole, RunProgress& progress,
                                                RunContext& run) {
  const std::vector<Step>& steps = request_.steps;
  const GitState git_before = project_->git_state();
  std::vector<StepResult> results;
  std::string earlier = referent_;
  for (const Step& step : steps) {
    const auto later = std::span(steps).subspan(results.size() + 1);
    const auto position =
        later.empty() ? Checks::Position::last
        : std::ranges::all_of(
              later, [](const Step& one) { return has_phrase(one.action_wording, phrases::git); })
            ? Checks::Position::last_change
            : Checks::Position::early;
    if (steps.size() > 1)
      run.prompter.tell(Level::info, fmt::format("step {} of {}: {}", results.size() + 1,
                                                 steps.size(), excerpt(step.text, 120)));
    const StepContext context = resolve_step(request_, step, earlier, *project_);
    results.push_back(
        REIN_TRY(StepSolver(request_, context, position, progress, *project_, run).solve()));
    if (results.back().kind == StepResult::Kind::failed ||
        results.back().kind == StepResult::Kind::blocked) {
      for (std::string& path : REIN_TRY(whole.discard()))
        progress.not_restored.push_back(std::move(path));
      std::ranges::sort(progress.not_restored);
      progress.not_restored.erase(std::ranges::unique(progress.not_restored).begin(),
                                  progress.not_restored.end());
      return report_failure(results.back(), steps.size() > 1 ? step.text : "", progress);
    }
    earlier = step.text;
  }
  const AttemptEffect effect = REIN_TRY(observe(whole, git_before, *project_));
  std::vector<std::string> changed;
  for (const FileChange& change : effect.files) {
    // List a folder only if nothing inside it is listed.
    const bool is_folder = change.before.kind == PathState::Kind::folder ||
                           change.after.kind == PathState::Kind::folder;
    const auto is_inside = [&](const FileChange& one) {
      return one.path.starts_with(change.path + "/");
    };
    if (!is_folder || std::ranges::none_of(effect.files, is_inside)) changed.push_back(change.path);
  }
  const bool git_changed = effect.git.refs != git_before.refs ||
                           effect.git.branch != git_before.branch ||
                           (changed.empty() && effect.git != git_before);
  return report_success(results, std::move(changed), git_changed, !run.verify.empty());
}

Result<event::RunEnd> AttemptsHarness::answer(RunContext& run) {
  Step whole{.text = request_.text,
             .wording = request_.steps[0].wording,
             .clauses = request_.steps[0].clauses};
  const StepContext context = resolve_step(
      request_, whole, has_phrase(whole.wording, "it|that|this") ? referent_ : "", *project_);
  std::string prompt = project_facts(*project_);
  if (has_phrase(whole.wording, phrases::git) || has_phrase(whole.wording, "changed|changes"))
    add_part(prompt, describe_git(context, *project_));
  if (is_about_failure(context, run)) {
    Checks checks(context, Checks::Position::last, *project_, run);
    if (run.begin_trial() && checks.run_baseline()) add_part(prompt, checks.failure());
  }
  add_part(prompt, describe_code(context, *project_,
                                 brief_bytes - std::min(prompt.size(), brief_bytes / 2)));
  if (has_phrase(whole.wording, "project|repo|repository|codebase") &&
      project_->is_file("README.md") && prompt.size() < brief_bytes / 2)
    add_part(prompt, code_block("README.md", utf8::head(project_->head("README.md", 20), 1000)));
  add_part(prompt, notes_);
  add_part(prompt, request_.text);
  History dialogue = earlier_;
  dialogue.push_back(share(UserMessage{.text = utf8::repair(prompt)}));
  const Reply reply =
      REIN_TRY(run.ask({.system = system_prompt(answering_role), .keep_loaded = true}, dialogue));
  if (trim(reply.message.text).empty())
    return event::RunEnd{RunStatus::unfinished, {}, {"the reply was empty", "Ask again."}};
  if (reply.stop == StopReason::length)
    return event::RunEnd{RunStatus::unfinished,
                         reply.message.text,
                         {"the answer was cut at the model's output limit"}};
  return event::RunEnd{.text = reply.message.text};
}

}  // namespace rein::harness
