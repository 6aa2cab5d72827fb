#include "agent/guards.hpp"

#include <algorithm>

namespace rein::agent {
namespace {

using Action = Verdict::Action;

/// Merges `one` into `all`: keeps the stricter action, and the context and offers of both.
template <class Opinion>
void absorb(Opinion& all, Opinion one) {
  std::string context = std::move(all.context);
  add_paragraph(context, one.context);
  if constexpr (std::is_same_v<Opinion, Verdict>) {
    if (one.offer.empty()) one.offer = all.offer;
    all.offer = one.offer;
    if (all.answer) one.answer = all.answer;
    all.answer = one.answer;
    all.external = one.external = all.external || one.external;
  }
  if constexpr (std::is_same_v<Opinion, Verdict>)
    if (one.action == Action::ask && all.action == Action::ask && !all.reason.contains(one.reason))
      all.reason += ", and " + one.reason;  // The user is asked once, so give both reasons.
  if (one.action > all.action) all = std::move(one);
  all.context = std::move(context);
}

/// Asks each interceptor and returns the strictest reaction. With `until_stop`, a stop ends the
/// loop.
template <class Ask>
Reaction ask_each(const std::vector<Interceptor*>& all, bool until_stop, Ask ask) {
  Reaction strictest;
  for (const auto& one : all) {
    absorb(strictest, ask(*one));
    if (until_stop && strictest.action == Reaction::Action::stop) break;
  }
  return strictest;
}

}  // namespace

void add_paragraph(std::string& text, std::string_view more) {
  if (more.empty()) return;
  if (!text.empty()) text += text.ends_with('\n') ? "\n" : "\n\n";
  text += more;
}

Guards::Guards(Interceptors own, Mode mode, Mode loosest, Plugin& plugins, const Redactor& redactor,
               Guards* parent, SubagentInfo agent)
    : own_(std::move(own)),
      all_(parent != nullptr ? parent->all_ : Judges()),
      plugins_(plugins),
      redactor_(redactor),
      parent_(parent),
      agent_(std::move(agent)),
      turn_(parent != nullptr ? parent->turn_ : std::make_shared<std::mutex>()),
      mode_(mode),
      loosest_(loosest) {
  for (const auto& one : own_) all_.push_back(one.get());
}

Mode Guards::mode() const {
  return std::min<Mode>(mode_, parent_ != nullptr ? parent_->mode() : Mode::yolo);
}

bool Guards::planning() const { return planning_ || (parent_ != nullptr && parent_->planning()); }

Result<> Guards::set_mode(Mode mode) {
  if (mode > loosest_)
    return fail(
        fmt::format("this machine's policy allows no mode looser than `{}`", name_of(loosest_)));
  mode_ = mode;
  return {};
}

void Guards::join(const SessionAccess& access) {
  for (const auto& one : own_) one->join(access);
}

void Guards::replace(Interceptors own, const SessionAccess& access) {
  for (const auto& one : own_) one->leave();
  for (const auto& one : own) one->join(access);
  const std::scoped_lock lock(*turn_, replacing_);
  own_.swap(own);
  all_.clear();
  for (const auto& one : own_) all_.push_back(one.get());
}

void Guards::on_clear() {
  const std::scoped_lock lock(*turn_);
  for (const auto& one : own_) one->on_clear();
}

Reaction Guards::on_prompt(const std::string& prompt, const std::stop_token& stop) {
  const std::scoped_lock lock(*turn_);
  const std::string text = redactor_.clean(prompt);
  return ask_each(all_, true, [&](Interceptor& one) {
    return parent_ != nullptr ? one.on_delegation(text, agent_, stop) : one.on_prompt(text, stop);
  });
}

Result<Verdict> Guards::judge_all(const Judges& judges, const Proposal& proposal,
                                  const Rewrite& rewrite, const std::stop_token& stop) {
  // Holds only verdicts on the current arguments; a rewrite clears them.
  std::vector<std::optional<Verdict>> verdicts(judges.size());
  // Each guard may rewrite once, or two that undo each other's changes would loop forever.
  std::vector<bool> has_rewritten(judges.size());
  for (std::size_t next = 0; next < judges.size();) {
    if (verdicts[next]) {
      ++next;
      continue;
    }
    Verdict verdict = judges[next]->judge(proposal, stop);
    if (verdict.action >= Action::deny) return verdict;
    const bool rewrites =
        verdict.arguments && !has_rewritten[next] && proposal.arguments != *verdict.arguments;
    if (rewrites) {
      has_rewritten[next] = true;
      REIN_TRY(rewrite(*verdict.arguments));
      std::ranges::fill(verdicts, std::nullopt);
    } else if (verdict.arguments && proposal.arguments != *verdict.arguments &&
               verdict.action == Action::allow) {
      verdict.action = Action::pass;  // Its approval was for other arguments.
    }
    verdicts[next] = std::move(verdict);
    if (rewrites) next = 0;
  }
  if (planning() && proposal.effect.may_change())
    return Verdict{.action = Action::deny,
                   .reason = "only reading and searching work until the user accepts a plan",
                   .by = "plan mode"};
  Verdict strictest;
  for (auto& verdict : verdicts) absorb(strictest, std::move(*verdict));
  if (strictest.external && attempts().discarded_external())
    absorb(
        strictest,
        Verdict{Action::ask,
                "a discarded attempt has already acted outside the project, and this may repeat it",
                "Check what that attempt did, then run the task again."});
  return strictest;
}

Result<Verdict> Guards::judge(const Proposal& proposal, const Rewrite& rewrite,
                              const std::stop_token& stop) {
  const auto added = plugins_.contributions(stop);
  // Plug-in guards run before the rules, as hooks do, so an auditing one sees denied calls too.
  Judges judges;
  for (const auto& one : added->guards) judges.push_back(one.get());
  judges.insert(judges.end(), all_.begin(), all_.end());
  const std::scoped_lock lock(*turn_);
  Verdict strictest = REIN_TRY(judge_all(judges, proposal, rewrite, stop));
  for (const auto& one : judges) {
    if (strictest.action != Action::confirm && strictest.action != Action::ask) break;
    Verdict answer = one->on_question(proposal, stop);
    if (answer.action < Action::deny && answer.arguments &&
        proposal.arguments != *answer.arguments) {
      REIN_TRY(rewrite(*answer.arguments));
      strictest = REIN_TRY(judge_all(judges, proposal, rewrite, stop));
    }
    absorb(strictest, std::move(answer));
  }
  return strictest;
}

Result<> Guards::remember(const std::vector<std::string>& rules) {
  const std::scoped_lock lock(*turn_);
  for (const auto& one : all_) REIN_TRY(one->remember(rules));
  return {};
}

bool Guards::hides(const std::string& path) const {
  const std::shared_lock lock(replacing_);
  return std::ranges::any_of(all_, [&](const auto& one) { return one->hides(path); });
}

bool Guards::filters(std::string_view tool) const {
  const std::shared_lock lock(replacing_);
  return std::ranges::any_of(all_, [&](const auto& one) { return one->filters(tool); });
}

Reaction Guards::review(const Proposal& proposal, ToolOutput& output, const std::stop_token& stop) {
  const std::scoped_lock lock(*turn_);
  redactor_.hide(output.text);
  // Ask every guard even after a stop: the output is still stored, and a later guard may censor it.
  return ask_each(all_, false, [&](Interceptor& one) {
    Reaction reaction = one.review(proposal, output, stop);
    redactor_.hide(output.text);  // That guard may have found or added a secret.
    return reaction;
  });
}

Reaction Guards::on_answer(const event::RunEnd& end, std::size_t retries,
                           const std::stop_token& stop) {
  const std::scoped_lock lock(*turn_);
  event::RunEnd shown = end;
  redactor_.hide(shown.why);
  return ask_each(all_, false, [&](Interceptor& one) {
    return one.on_answer({prompt_, shown, retries, agent_}, stop);
  });
}

Reaction Guards::before_compaction(bool requested, const std::stop_token& stop) {
  const std::scoped_lock lock(*turn_);
  return ask_each(all_, true,
                  [&](Interceptor& one) { return one.before_compaction(requested, stop); });
}

void Guards::after_compaction(bool requested, const std::string& summary,
                              const std::stop_token& stop) {
  const std::scoped_lock lock(*turn_);
  for (const auto& one : all_) one->after_compaction(requested, summary, stop);
}

}  // namespace rein::agent
