#include "policy/policy.hpp"

namespace rein::policy {
namespace {

using Action = Verdict::Action;

class SandboxGuard final : public Interceptor {
 public:
  explicit SandboxGuard(Workspace& workspace) : workspace_(workspace) {}

  Verdict judge(const Proposal& proposal, const std::stop_token& /*stop*/) override {
    const Effect& effect = proposal.effect;
    if (effect.unsandboxed) return about_leaving();
    if (effect.kind != Effect::Kind::read && effect.kind != Effect::Kind::write) return {};
    const Reach reach = workspace_.reach(effect.subject);
    if (reach == Reach::hidden) return denial(workspace_.shown(effect.subject) + " is hidden");
    if (reach == Reach::read && effect.kind == Effect::Kind::write)
      return denial(workspace_.shown(effect.subject) + " is read-only");
    return {};
  }

  [[nodiscard]] bool hides(const std::string& path) const override {
    return workspace_.reach(path) == Reach::hidden;
  }

 private:
  static Verdict denial(std::string reason) {
    return {.action = Action::deny, .reason = std::move(reason), .by = "the sandbox"};
  }

  Verdict about_leaving() {
    if (workspace_.describe().backend == "off") return {};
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
