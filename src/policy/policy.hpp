#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/interceptor.hpp"
#include "config/declarations.hpp"
#include "policy/host_list.hpp"

/// Decides whether a tool call is allowed, denied or needs approval, from the permission mode, the
/// rules and the sandbox. Each guard is an `Interceptor`, and must not outlive its workspace.
/// docs/permissions.md describes what the guards allow.
namespace rein::policy {

/// The files and folders in which coding agents look for a project's settings.
constexpr std::string_view agent_settings =
    ".rein .claude .zot .mcp.json .codex .cursor .gemini .opencode opencode.json .pi";

/// The folders that permission checks distinguish, as resolved paths.
struct Boundary {
  std::vector<std::string> open;  ///< The project, the added folders and `sandbox.write`.
  std::string scratch;            ///< The scratch folder, which may be read.
  std::vector<std::string> own;  ///< rein's settings and state, and its hooks' scripts and modules.
};

struct Policy {
  Boundary boundary;
  config::Rules rules;
  bool trusts_sandbox = true;  ///< In `auto` mode, commands in a sealed sandbox need no approval.
  std::shared_ptr<Grants> grants = std::make_shared<Grants>();
  HostList hosts;

  bool can_undo = false;                ///< The session records its changes.
  std::vector<std::string> unrecorded;  ///< The open folders that /undo does not cover.
};

/// Enforces the mode, the rules of all settings layers, and the user's saved approvals.
std::unique_ptr<Interceptor> make_rule_guard(Policy policy, Workspace& workspace);

/// Enforces the machine-wide policy. If that requires approval for a call, only the user can give
/// it; no other layer's rule, hook or mode can.
std::unique_ptr<Interceptor> make_machine_guard(Policy policy, std::optional<Mode> mode,
                                                Workspace& workspace);

/// Enforces a subagent's own `deny`, `ask` and `protect` rules, on top of its parent's guards.
std::unique_ptr<Interceptor> make_restriction_guard(config::Rules rules, Workspace& workspace);

/// Denies file tool calls that the sandbox would block, before the user is asked. Requires approval
/// for each change to a protected file, and for each command that would run outside the sandbox.
std::unique_ptr<Interceptor> make_sandbox_guard(Workspace& workspace);

/// Adds to `secrets` the passwords and tokens found in the environment and in the `.env` files of
/// `project`, a local folder. It looks again before and after each call, so it must come before
/// every hook.
std::unique_ptr<Interceptor> make_secret_collector(Secrets& secrets, std::string project,
                                                   Workspace& workspace);

}  // namespace rein::policy
