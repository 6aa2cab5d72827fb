#include <algorithm>

#include "config/folders.hpp"
#include "policy/git_push.hpp"
#include "policy/policy.hpp"

namespace rein::policy {
namespace {

using Action = Verdict::Action;

class SandboxGuard final : public Interceptor {
 public:
  SandboxGuard(Workspace& workspace, std::shared_ptr<const Grants> grants)
      : workspace_(workspace), grants_(std::move(grants)) {}

  Verdict judge(const Proposal& proposal, const std::stop_token& /*stop*/) override {
    const Effect& effect = proposal.effect;
    if (effect.kind == Effect::Kind::execute) return about_command(proposal);
    if (effect.kind == Effect::Kind::fetch) return about_fetch(proposal);
    if (effect.kind != Effect::Kind::read && effect.kind != Effect::Kind::write) return {};
    // This brings the sandbox up to date, since the last command may have changed what is
    // protected.
    if (effect.kind == Effect::Kind::write) workspace_.describe();
    const Reach reach = workspace_.reach(effect.subject);
    const std::string path = workspace_.shown(effect.subject);
    if (reach == Reach::hidden) return denial(path + " is hidden");
    if (reach != Reach::read || effect.kind == Effect::Kind::read) return {};
    if (!workspace_.needs_review(effect.subject)) return denial(path + " is read-only");
    return {Action::ask, path + " can run code or loosen rules outside the sandbox",
            "Change it yourself, or run rein at a terminal."};
  }

  [[nodiscard]] bool hides(const std::string& path) const override {
    return workspace_.reach(path) == Reach::hidden;
  }

 private:
  static Verdict denial(std::string reason) {
    return {.action = Action::deny, .reason = std::move(reason), .by = "the sandbox"};
  }

  static Verdict rewritten(const Proposal& proposal, const json::Object& changes) {
    Verdict verdict{.arguments = proposal.arguments.get_object()};
    for (const auto& [key, value] : changes) (*verdict.arguments)[key] = value;
    return verdict;
  }

  /// Points a fetch of `localhost` at the sandbox's own server, if there is one.
  Verdict about_fetch(const Proposal& proposal) {
    const auto url = net::Url::parse_page(proposal.effect.detail);
    const bool inside = url && url->is_loopback() && !url->secure && workspace_.serves(url->port);
    return inside ? rewritten(proposal, {{"sandbox", true}}) : Verdict();
  }

  /// Outside the sandbox a command starts afresh in the project, which must make no difference.
  [[nodiscard]] bool is_in_project_repository(const Proposal& proposal) const {
    const std::string& root = workspace_.root();
    if (!proposal.agent.root.empty() && proposal.agent.root != root) return false;
    const ShellState shell = proposal.effect.shell.value_or(ShellState());
    return (shell.folder.empty() ||
            config::repository_root(shell.folder) == config::repository_root(root)) &&
           std::ranges::none_of(shell.variables, [](const std::string& variable) {
             return variable.starts_with("GIT_DIR");
           });
  }

  Verdict about_command(const Proposal& proposal) {
    const Effect& effect = proposal.effect;
    if (effect.read_only || (!effect.unsandboxed && !effect.subject.contains("push")) ||
        workspace_.describe().backend == "off")
      return {};
    const auto push = is_in_project_repository(proposal) && proposal.call.name == "bash" &&
                              workspace_.outside() != nullptr
                          ? plain_git_push(effect.subject, workspace_)
                          : std::nullopt;
    if (!push || !push->needs_keys) {
      if (!effect.unsandboxed) return {};
      return {Action::ask, "it would run outside the sandbox, with all your rights",
              "Run rein at a terminal, or give the `sandbox` settings what the command needs."};
    }

    Verdict verdict = rewritten(proposal, {{"command", push->line}, {"unsandboxed", true}});
    const std::string grant = grant_of("push", push->url);
    const bool may_remember = push->runs_only_git && grants_;
    verdict.remembered = may_remember && grants_->has(grant);
    verdict.action = verdict.remembered ? Action::allow : Action::ask;
    verdict.reason = fmt::format(
        "a push to {} needs your keys or rights, so it would run outside the sandbox{}", push->url,
        push->runs_only_git ? "" : ", as would the hooks and programs that it starts");
    verdict.remedy = "Push it yourself, or run rein at a terminal.";
    verdict.offers_when_asking = may_remember;
    if (may_remember) verdict.offer = {grant};
    return verdict;
  }

  Workspace& workspace_;
  std::shared_ptr<const Grants> grants_;
};

}  // namespace

std::unique_ptr<Interceptor> make_sandbox_guard(Workspace& workspace,
                                                std::shared_ptr<const Grants> grants) {
  return std::make_unique<SandboxGuard>(workspace, std::move(grants));
}

}  // namespace rein::policy
