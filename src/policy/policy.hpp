#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/interceptor.hpp"
#include "config/declarations.hpp"

/// docs/permissions.md says what these guards let through. Each borrows its workspace.
namespace rein::policy {

/// Resolved paths.
struct Boundary {
  std::vector<std::string> open;  ///< The project, the added folders and `sandbox.write`.
  std::string scratch;            ///< May be read.
  std::vector<std::string> own;  ///< rein's settings and state, and its hooks' scripts and modules.
};

struct Policy {
  Boundary boundary;
  config::Rules rules;
  bool trusts_sandbox = true;  ///< In `auto` mode a sealed sandbox stands in for a question.
  std::vector<std::string> approvals;  ///< Rules that the user saved earlier.
  std::function<Result<>(const std::vector<std::string>&)> save_approvals;
};

/// The mode, the rules of all layers, and the user's saved approvals.
std::unique_ptr<Interceptor> make_rule_guard(Policy policy, Workspace& workspace);

/// The machine's policy. What it would ask about, only a person can allow: no other layer's rule,
/// hook or mode.
std::unique_ptr<Interceptor> make_machine_guard(Policy policy, std::optional<Mode> mode,
                                                Workspace& workspace);

/// For a sub-agent: only `deny`, `ask` and `protect`, on top of its parent's guards.
std::unique_ptr<Interceptor> make_restriction_guard(config::Rules rules, Workspace& workspace);

/// Refuses a file tool what the sandbox would, before anyone is asked; and has a person approve
/// each command that is to run outside it.
std::unique_ptr<Interceptor> make_sandbox_guard(Workspace& workspace);

/// Keeps secrets out of what tools return. It adds to `secrets` the passwords and tokens that the
/// environment and the `.env` files of `project`, a folder on this machine, hold.
std::unique_ptr<Interceptor> make_secret_filter(Secrets& secrets, std::string project,
                                                Workspace& workspace);

}  // namespace rein::policy
