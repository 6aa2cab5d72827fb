#include "base/net/url.hpp"
#include "policy/policy.hpp"

namespace rein::policy {
namespace {

using Action = Verdict::Action;

class SandboxGuard final : public Interceptor {
 public:
  explicit SandboxGuard(Workspace& workspace) : workspace_(workspace) {}

  Verdict judge(const Proposal& proposal, const std::stop_token& /*stop*/) override {
    const Effect& effect = proposal.effect;
    if (effect.kind == Effect::Kind::execute) return about_command(effect);
    if (effect.kind == Effect::Kind::fetch) return about_fetch(proposal);
    if (effect.kind != Effect::Kind::read && effect.kind != Effect::Kind::write) return {};
    // The last command may have changed what is protected.
    if (effect.kind == Effect::Kind::write) workspace_.refresh();
    const Reach reach = workspace_.reach(effect.subject);
    const std::string path = workspace_.shown(effect.subject);
    if (reach == Reach::hidden) return denial(path + " is hidden");
    if (effect.kind == Effect::Kind::read) return {};
    if (!workspace_.needs_review(effect.subject))
      return reach == Reach::read ? denial(path + " is read-only") : Verdict();
    return {Action::ask, "that file can run code or loosen rules outside the sandbox",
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

  Verdict about_command(const Effect& effect) {
    if (!effect.unsandboxed || workspace_.describe().backend == "off") return {};
    return {Action::ask, "it would run outside the sandbox, with all your rights",
            "Run rein at a terminal, or give the `sandbox` settings what the command needs."};
  }

  Workspace& workspace_;
};

}  // namespace

std::unique_ptr<Interceptor> make_sandbox_guard(Workspace& workspace) {
  return std::make_unique<SandboxGuard>(workspace);
}

}  // namespace rein::policy
