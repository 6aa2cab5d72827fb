#include <algorithm>

#include "base/shell/command_classifier.hpp"
#include "policy/modes.hpp"
#include "policy/rule_set.hpp"
#include "policy/shell_state_footprint.hpp"

namespace rein::policy {
namespace {

using Action = Verdict::Action;

std::vector<config::Rule> write_rules(const std::vector<std::string>& patterns) {
  std::vector<config::Rule> rules;
  rules.reserve(patterns.size());
  for (const std::string& pattern : patterns)
    rules.push_back({.text = pattern, .tool = "write", .pattern = pattern});
  return rules;
}

bool is_unreadable(const shell::Script& script) {
  return script.broken || std::ranges::any_of(script.commands, [](const shell::Command& command) {
           return !command.words.empty() && (command.words[0].dynamic || command.words[0].glob);
         });
}

class RuleGuard : public Interceptor {
 public:
  RuleGuard(Policy policy, Workspace& workspace)
      : policy_(std::move(policy)),
        workspace_(workspace),
        deny_(policy_.rules.deny, workspace),
        protect_(write_rules(policy_.rules.protect), workspace),
        ask_(policy_.rules.ask, workspace) {}

  Verdict judge(const Proposal& proposal, const std::stop_token& /*stop*/) override {
    const Footprint print = footprint_of(proposal, workspace_);
    Verdict verdict = by_rules(proposal, print);
    if (verdict.action == Action::pass) verdict = by_mode(proposal.mode, proposal.effect, print);
    verdict.external = is_external(proposal.effect, print);
    return verdict;
  }

  Reaction on_prompt(const std::string& /*prompt*/, const std::stop_token& /*stop*/) override {
    policy_.grants->reload();
    return {};
  }

  Result<> remember(const std::vector<std::string>& rules) override {
    return policy_.grants->add(rules, Grants::Span::always);
  }

  [[nodiscard]] bool hides(const std::string& path) const override {
    return deny_.covers_reading(path) || ask_.covers_reading(path);
  }

 protected:
  [[nodiscard]] Verdict by_rules(const Proposal& proposal, const Footprint& print) const {
    Verdict verdict = in_every_mode(proposal.effect, print);
    return verdict.action != Action::pass || proposal.mode == Mode::yolo ? verdict
                                                                         : by_ask_rules(print);
  }

  [[nodiscard]] Verdict by_ask_rules(const Footprint& print) const {
    if (const config::Rule* rule = ask_.find(print))
      return {Action::ask, fmt::format("the rule `{}` asks for approval", rule->text),
              "Run rein at a terminal, or pass --yolo."};
    return {};
  }

  [[nodiscard]] Verdict by_mode(Mode mode, const Effect& effect, const Footprint& print) {
    if (effect.in_sandbox) return {};
    follow_grants();
    Verdict verdict = mode_verdict(mode, effect, boundary_);
    if (verdict.action != Action::confirm) return verdict;
    const bool uses_file = effect.kind == Effect::Kind::read || effect.kind == Effect::Kind::write;
    if (uses_file && (mode != Mode::ask || effect.only_reads()) &&
        workspace_.reach(effect.subject) == Reach::own)
      return {};
    Permissions::Coverage coverage = allow_->cover(in_shell_context(print, effect, workspace_));
    if (coverage.missing.empty())
      return {.action = Action::allow, .remembered = coverage.remembered};
    if (const auto url = effect.kind == Effect::Kind::fetch ? net::Url::parse_page(effect.detail)
                                                            : std::nullopt) {
      if (policy_.hosts.access(*url) == HostList::Access::allowed)
        return {.action = Action::allow, .remembered = true};
      coverage.missing = grants_for(*url);
    }
    // The read tool may see whatever a command could, since the sandbox hides the same from both.
    const bool is_confined =
        (effect.kind == Effect::Kind::execute || effect.kind == Effect::Kind::read) &&
        mode == Mode::auto_ && !effect.unsandboxed && policy_.trusts_sandbox &&
        workspace_.is_enforced();
    const bool is_safe = is_confined && (effect.read_only || can_undo(print));
    if (const std::string_view harm = shell::destructive(print.unwrapped, is_safe); !harm.empty())
      return {Action::ask, fmt::format("{} needs approval", harm),
              "Pass --yolo, or add an `allow` rule that spells it out."};
    if (is_confined) return {};
    verdict.offer = std::move(coverage.missing);
    return verdict;
  }

  [[nodiscard]] Footprint trace(const Proposal& proposal) const {
    return footprint_of(proposal, workspace_);
  }

 private:
  [[nodiscard]] bool is_external(const Effect& effect, const Footprint& print) const {
    const auto lies_outside = [&](const std::string& path) {
      return !is_within(path, "/dev") && !is_within(path, "/tmp") &&
             std::ranges::none_of(boundary_.open,
                                  [&](const auto& folder) { return is_within(path, folder); });
    };
    return effect.unsandboxed || effect.foreign || shell::acts_remotely(print.unwrapped) ||
           (effect.kind == Effect::Kind::write && lies_outside(effect.subject)) ||
           (std::ranges::any_of(print.writes, lies_outside) && !workspace_.is_enforced());
  }

  /// Rebuilds what depends on the user's grants, if they have changed.
  void follow_grants() {
    const std::size_t version = policy_.grants->version();
    if (std::exchange(grants_version_, version) == version) return;
    boundary_ = policy_.boundary;
    std::ranges::move(policy_.grants->folders(), std::back_inserter(boundary_.open));
    allow_.emplace(workspace_);
    for (const config::Rule& rule : policy_.rules.allow) allow_->add(rule, false);
    for (const auto& [text, span] : policy_.grants->all())
      if (const auto rule = config::Rule::parse(text)) allow_->add(*rule, true);
  }

  /// Whether /undo could restore all that a sandboxed command deletes or overwrites.
  [[nodiscard]] bool can_undo(const Footprint& print) const {
    if (!policy_.can_undo || shell::destructive(print.unwrapped).empty()) return false;
    const auto is_recorded = [&](const std::string& path) {
      const auto holds = [&](const std::string& folder) { return is_within(path, folder); };
      const auto overlaps = [&](const std::string& folder) {
        return holds(folder) || is_within(folder, path);
      };
      return workspace_.reach(path) == Reach::own ||
             (std::ranges::any_of(boundary_.open, holds) &&
              std::ranges::none_of(policy_.unrecorded, overlaps));
    };
    // Where a variable leads cannot be known, so nothing writable may be unrecorded then.
    const bool is_known = std::ranges::none_of(print.unwrapped.commands, [](const auto& command) {
      return std::ranges::any_of(command.words, &shell::Word::dynamic);
    });
    return (is_known || policy_.unrecorded.empty()) &&
           std::ranges::all_of(print.trees, is_recorded) &&
           workspace_.recording() == Workspace::Recording::traced;
  }

  [[nodiscard]] Verdict in_every_mode(const Effect& effect, const Footprint& print) const {
    if (const config::Rule* rule = deny_.find(print)) return {Action::deny, rule->text};
    if (const config::Rule* rule = protect_.find(print))
      return {Action::deny, fmt::format("{} is protected", rule->text)};
    if (deny_.has_command_rules() && is_unreadable(print.unwrapped))
      return {Action::ask,
              "rein cannot tell which programs this line runs, so it cannot apply the `deny` rules",
              "Write the line without variables or substitutions in the place of a program."};
    if (const std::string* own = own_file_in(effect, print))
      return {Action::ask, fmt::format("{} governs the agent itself", *own),
              "Change it yourself, or run rein at a terminal."};
    return {};
  }

  [[nodiscard]] const std::string* own_file_in(const Effect& effect, const Footprint& print) const {
    const Boundary& boundary = policy_.boundary;
    for (const std::string& own : boundary.own) {
      const auto changes = [&](const std::string& path) {
        return is_within(path, own) && !is_within(path, boundary.scratch);
      };
      const auto holds = [&](const std::string& tree) {
        return is_within(own, tree) && workspace_.stat(own);
      };
      if (std::ranges::none_of(print.writes, changes) && std::ranges::none_of(print.trees, holds))
        continue;
      // The sandbox shows the user what a command really changes, which its words only suggest.
      const bool is_reviewed = effect.kind == Effect::Kind::execute && !effect.unsandboxed &&
                               workspace_.is_enforced() &&
                               (effect.read_only || workspace_.needs_review(own));
      if (!is_reviewed) return &own;
    }
    return nullptr;
  }

  Policy policy_;
  Workspace& workspace_;
  Restrictions deny_;
  Restrictions protect_;
  Restrictions ask_;
  std::size_t grants_version_ = 0;
  Boundary boundary_;  ///< With the granted folders.
  std::optional<Permissions> allow_;
};

/// The machine policy's `deny` and `protect` rules are enforced by RuleGuard, with those of all
/// other layers.
class MachineGuard final : public RuleGuard {
 public:
  MachineGuard(Policy policy, std::optional<Mode> mode, Workspace& workspace)
      : RuleGuard(std::move(policy), workspace), mode_(mode.value_or(Mode::yolo)) {}

  Verdict judge(const Proposal& proposal, const std::stop_token& /*stop*/) override {
    const Footprint print = trace(proposal);
    Verdict verdict = by_ask_rules(print);
    if (verdict.action == Action::pass) verdict = by_mode(mode_, proposal.effect, print);
    if (verdict.action == Action::pass || verdict.action == Action::allow) return {};
    return {Action::ask, fmt::format("by this machine's policy, {}", verdict.reason),
            "Run rein at a terminal."};
  }

  Result<> remember(const std::vector<std::string>& /*rules*/) override { return {}; }

 private:
  Mode mode_;
};

class RestrictionGuard final : public RuleGuard {
 public:
  using RuleGuard::RuleGuard;

  Verdict judge(const Proposal& proposal, const std::stop_token& /*stop*/) override {
    return by_rules(proposal, trace(proposal));
  }
};

}  // namespace

std::unique_ptr<Interceptor> make_rule_guard(Policy policy, Workspace& workspace) {
  return std::make_unique<RuleGuard>(std::move(policy), workspace);
}

std::unique_ptr<Interceptor> make_restriction_guard(config::Rules rules, Workspace& workspace) {
  return std::make_unique<RestrictionGuard>(Policy{.rules = std::move(rules)}, workspace);
}

std::unique_ptr<Interceptor> make_machine_guard(Policy policy, std::optional<Mode> mode,
                                                Workspace& workspace) {
  return std::make_unique<MachineGuard>(std::move(policy), mode, workspace);
}

}  // namespace rein::policy
