#include "frontends/rooms/member_limits.hpp"

#include <algorithm>

#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"

namespace rein::rooms {
namespace {

using Action = Verdict::Action;

Verdict by_the_room(Action action, std::string reason) {
  return {.action = action, .reason = std::move(reason), .by = "the room"};
}

bool detaches(const shell::Script& script) {
  return script.detaches || std::ranges::any_of(script.commands, [](const shell::Command& one) {
           return shell::program_of(one) == "setsid";
         });
}

}  // namespace

void MemberLimits::see(const Numbered& next) {
  const auto begin = [this](const auto& prompt) {
    if (!prompt.command_id.starts_with(room_prefix)) return;
    const std::scoped_lock lock(mutex_);
    asker_ = prompt.by;
    own_agents_.clear();
    commands_.clear();
  };
  const auto end = [this] {
    const std::scoped_lock lock(mutex_);
    asker_.reset();
  };
  std::visit(Match{[&](const event::UserPromptSubmit& prompt) {
                     if (!prompt.queued) begin(prompt);
                   },
                   [&](const event::PromptTaken& prompt) { begin(prompt); },
                   [&](const event::RunEnd&) { end(); },
                   [&](const event::SubagentStart& start) {
                     const std::scoped_lock lock(mutex_);
                     // Another run's background subagent may leave its queue and start during this
                     // task.
                     const bool own =
                         asker_ && !start.background && !others_agents_.contains(next.agent);
                     (own ? own_agents_ : others_agents_).insert(start.id);
                     if (!own) own_agents_.erase(start.id);
                   },
                   [&](const event::SubagentStop& stopped) {
                     const std::scoped_lock lock(mutex_);
                     others_agents_.erase(stopped.id);
                   },
                   [](const auto&) {}},
             next.event);
}

void MemberLimits::allow(std::set<std::string> actors, std::size_t budget) {
  const std::scoped_lock lock(mutex_);
  actors_ = std::move(actors);
  budget_ = budget;
}

bool MemberLimits::is_the_tasks(const std::string& agent_id) {
  const std::scoped_lock lock(mutex_);
  return own_agents_.contains(agent_id);
}

Verdict MemberLimits::judge(const Proposal& proposal, const std::stop_token& /*stop*/) {
  const std::scoped_lock lock(mutex_);
  if (!asker_ || others_agents_.contains(proposal.agent.id)) return {};
  if (!actors_.contains(*asker_))
    return by_the_room(Action::stop,
                       "the member who started this task no longer has the right to run tasks");
  const Effect& effect = proposal.effect;
  const json::View arguments(proposal.arguments);
  if (const std::string id = arguments["id"].string();
      effect.delegates && !id.empty() && !own_agents_.contains(id))
    return by_the_room(Action::deny, "this task has not started that subagent");
  if ((effect.delegates || effect.kind == Effect::Kind::execute) &&
      arguments["background"].is_true())
    return by_the_room(Action::deny, "work in the background must not outlast a member's task");
  if (effect.kind != Effect::Kind::execute && effect.kind != Effect::Kind::declared) return {};
  // A call is judged again after a rewrite, and counts once.
  commands_.insert(proposal.call.id);
  if (commands_.size() > budget_)
    return by_the_room(
        Action::stop, fmt::format("the task has had its budget of {}", plural(budget_, "command")));
  if (effect.kind != Effect::Kind::execute) return {};
  const shell::Script script = shell::unwrap(shell::parse(effect.subject));
  if (const std::string_view harm = shell::destructive(script); !harm.empty())
    return by_the_room(Action::ask, fmt::format("{} needs approval", harm));
  if (detaches(script))
    return by_the_room(Action::ask, "a process that may outlast a member's task needs approval");
  return script.broken ? by_the_room(Action::ask, "rein cannot tell what this line does")
                       : Verdict();
}

}  // namespace rein::rooms
