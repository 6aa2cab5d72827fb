#include "harness/guided_harness.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "harness/preconditions.hpp"
#include "harness/project_brief.hpp"
#include "harness/text_calls/text_call_provider.hpp"

namespace rein::harness {
namespace {

bool is_first_prompt(const History& history) {
  return std::ranges::none_of(history, [](const MessagePtr& message) {
    const auto* said = std::get_if<UserMessage>(message.get());
    return said == nullptr || said->origin != Origin::note;
  });
}

}  // namespace

std::unique_ptr<Provider> GuidedHarness::wrap(std::unique_ptr<Provider> model) const {
  return text_calls::guide(std::move(model), options_.guidance);
}

void GuidedHarness::expect_of(const UserMessage& prompt, const RunContext& run) {
  const std::string_view typed = prompt.as_typed();
  expects_action_ = !run.planning && !is_question(typed);
  expects_change_ = expects_action_ && asks_for_change(typed);
  expected_.clear();
  lacks_premise_ = false;
}

std::string GuidedHarness::begin(const UserMessage& prompt, RunContext& run) {
  expect_of(prompt, run);
  if (!options_.guidance.facts) return {};
  ProjectView project(run);
  std::string brief = is_first_prompt(run.history) ? project_facts(project) : "";
  request_ = parse_request(prompt.as_typed());
  const bool can_read = std::ranges::count(run.tools, "read", &ToolSpec::name) > 0;
  for (const Step& step : request_.steps) {
    if (std::ranges::all_of(step.mentions(), &Mention::plain)) continue;
    StepContext context = resolve_step(request_, step, {}, project);
    if (can_read && brief.size() < brief_bytes / 2 &&
        (std::ranges::any_of(context.paths, &NamedPath::exists) || !context.functions.empty()) &&
        (context.topic == StepContext::Topic::edit || context.topic == StepContext::Topic::data))
      if (const std::string code = describe_code(context, project, brief_bytes - brief.size());
          !brief.contains(code))
        add_part(brief, code);
    if (!run.task || !expects_action_) continue;
    if (&step == request_.steps.data())
      lacks_premise_ = !missing_premise(request_, context, project).empty();
    std::vector<Expectation> expectations = expectations_of(context, project);
    // Drop the postconditions that a later step may undo.
    std::erase_if(expectations, [&](const Expectation& one) {
      return std::ranges::any_of(std::span(&step + 1, std::to_address(request_.steps.end())),
                                 [&](const Step& later) {
                                   return later.text.contains(base_name(one.subject)) ||
                                          has_phrase(later.action_wording, "it|them|commit|switch");
                                 });
    });
    expected_.emplace_back(std::move(context), std::move(expectations));
  }
  return brief;
}

std::optional<Objection> GuidedHarness::object_to(std::string_view reply, const RunState& run_state,
                                                  RunContext& run) {
  if (!run.task)
    return expects_action_ && run_state.nudges_in_a_row == 0 && !run.tools.empty()
               ? action_not_taken(reply, run_state, false)
               : std::nullopt;
  if (claim_in(reply) == Claim::blocked) return against_block(reply, run_state);
  // Object only once, because changing nothing may be correct.
  if (!run_state.may_have_changed && std::exchange(expects_change_, false))
    return Objection{"no_change", "you have only read, so no file has changed",
                     "Make the change with a tool call.", true};
  return unmet_expectation(run);
}

/// Objects to an unsupported BLOCKED claim. Giving up on a guess is a small model's most common
/// failure.
std::optional<Objection> GuidedHarness::against_block(std::string_view reply,
                                                      const RunState& run_state) const {
  if (run_state.met_obstacle || lacks_premise_) return std::nullopt;
  const std::string claim = excerpt(reply.substr(reply.find("BLOCKED")), 160);
  if (!run_state.saw_a_call)
    return Objection{"no_tool", fmt::format("no tool has run, so nothing supports “{}”", claim),
                     "Take the task's first step with a tool call now.", true};
  return Objection{"unsupported_block",
                   fmt::format("no call has failed, so nothing supports “{}”", claim),
                   "Take the task's next step with a tool call now.", true};
}

std::optional<Objection> GuidedHarness::unmet_expectation(RunContext& run) {
  ProjectView project(run);
  for (auto& [context, expectations] : expected_)
    for (auto one = expectations.begin(); one != expectations.end(); ++one) {
      if (is_met(*one, context, nullptr, project)) continue;
      Objection objection{"not_done", "it is not yet true that " + one->text(),
                          "Do the rest of the task with a tool call.", true};
      expectations.erase(one);  // Object only once: the request may have been misparsed.
      return objection;
    }
  return std::nullopt;
}

}  // namespace rein::harness
