#include "agent/approval.hpp"

#include "api/grant_texts.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

using Action = Verdict::Action;

ApprovalResult blocked(Decider by, Error refusal) {
  std::string text = fmt::format("[blocked: {}]", refusal.text());
  return {Approval::denied, by, std::move(refusal), std::move(text)};
}

ApprovalResult unattended(const Verdict& verdict) {
  return blocked(Decider::policy,
                 {verdict.reason + ", and there is nobody to ask", verdict.remedy});
}

event::Ask question_for(const Proposal& proposal, const Verdict& verdict,
                        std::string_view preview) {
  const std::string& name = proposal.call.name;
  // A long change pushes its path off the screen, so the question names it again.
  const std::string what =
      proposal.effect.detail.empty()
          ? "this " + name + " call"
          : name + (proposal.effect.kind == Effect::Kind::fetch ? " from " : " on ") +
                proposal.effect.subject;
  event::Ask question{
      .prompt = fmt::format("{}\nAllow {}? ({})", trim(preview), what, verdict.reason),
      .options = {Decision::allow, Decision::deny},
      .tool_id = proposal.call.id,
      .guarded = verdict.action == Action::ask};
  if (question.guarded || verdict.offer.empty()) return question;
  question.options.insert(question.options.begin() + 1, Decision::always);
  question.prompt += always_saves(verdict.offer);
  return question;
}

}  // namespace

ApprovalResult rule_on(const Proposal& proposal, const Verdict& verdict, Guards& guards,
                       Broker& broker, Journal& journal, const std::stop_token& stop) {
  if (stop.stop_requested()) return {Approval::cancelled, Decider::user};
  if (verdict.action == Action::pass || verdict.action == Action::allow) {
    if (verdict.remembered) return {Approval::approved, Decider::remembered};
    return {Approval::approved, proposal.mode == Mode::yolo ? Decider::yolo : Decider::policy};
  }
  if (verdict.action >= Action::deny) {
    const std::string why = fmt::format("denied by {}: {}", verdict.by, verdict.reason);
    return {Approval::denied, Decider::policy, {why}, "[" + why + "]"};
  }
  if (!broker.attended()) return unattended(verdict);

  const Effect& effect = proposal.effect;
  const std::string preview =
      effect.detail.empty() ? effect.subject : effect.subject + "\n" + effect.detail;
  auto answer = guards.attempts().answer_to(proposal.call);
  if (answer && answer->decision != Decision::deny && !verdict.external &&
      (!effect.shell || effect.shell->is_fresh()))
    return {Approval::approved, Decider::remembered};
  if (!answer || answer->decision != Decision::deny) {
    journal.announce(event::ConfirmationRequested{proposal.call, preview});
    answer = broker.ask(question_for(proposal, verdict, preview), stop);
  }
  if (stop.stop_requested()) return {Approval::cancelled, Decider::user};
  if (!answer) return unattended(verdict);
  guards.attempts().note_answer(proposal.call, *answer);
  if (answer->decision == Decision::deny)
    return blocked(Decider::user, {"the user declined", answer->text});
  if (answer->decision == Decision::always)
    if (const auto saved = guards.remember(verdict.offer); !saved)
      journal.notice(Level::warn, always_not_saved(saved.error()));
  return {Approval::approved, Decider::user};
}

}  // namespace rein::agent
