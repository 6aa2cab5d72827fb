#include "session/trust_command.hpp"

#include "base/os/linux/reaper.hpp"
#include "base/text.hpp"
#include "config/trust.hpp"
#include "session/protected_paths.hpp"
#include "session/provider_names.hpp"
#include "session/subagent_factory.hpp"
#include "session/workspace_choice.hpp"
#include "workspace/subagent_workspace.hpp"

namespace rein::session {
namespace {

/// Typing the command is the user's consent, as running `rein trust` is.
Result<std::string> grant_trust(const ProjectContext& context) {
  std::vector<std::string> files;
  for (const TrustUnit& unit : REIN_TRY(trust_units(context.folders, context.cwd))) {
    REIN_TRY(config::trust(context.folders, unit.files, unit.entry));
    files.insert(files.end(), unit.files.begin(), unit.files.end());
  }
  return fmt::format("Trusted until one of these changes: {}.", some_of(files, 12, 200));
}

}  // namespace

Result<agent::Reconfiguration> TrustCommand::operator()(bool grant) {
  if (os::started_by_rein())
    return misuse("an agent cannot change what rein trusts", "Do this in a rein of your own.");
  agent::Reconfiguration next{.summary = "This project is no longer trusted."};
  if (grant) {
    next.summary = REIN_TRY(grant_trust(context));
  } else {
    REIN_TRY(config::distrust(context.folders, context.cwd));
    options.trust = false;
  }
  return reload(std::move(next));
}

Result<agent::Reconfiguration> TrustCommand::reload(agent::Reconfiguration next) {
  ProjectContext fresh = REIN_TRY(load_context(options, context.cwd));
  config::Settings& settings = fresh.loaded.settings;
  settings.model = context.loaded.settings.model;
  settings.mode = context.loaded.settings.mode;
  sandbox::SandboxOptions wanted = sandbox;
  REIN_TRY(apply_settings(wanted, fresh, services->added_folders, services->grants));
  const bool differs = wanted.settings.to_json() != sandbox.settings.to_json();
  if (wanted.settings.chosen() == sandbox.settings.chosen() &&
      sandbox::reconfigure(workspace, wanted)) {
    sandbox = std::move(wanted);
  } else if (differs) {
    settings.sandbox = sandbox.settings;
    next.notices.push_back({Level::warn, "the new `sandbox` settings apply from the next session"});
  }
  context.loaded = std::move(fresh.loaded);
  services->named_agents =
      config::find_named_agents(context.folders, context.cwd, provider_names());

  const config::Settings& now = context.loaded.settings;
  next.tools = make_setup(*services, now, workspace::borrow(workspace)).tools;
  next.interceptors = make_interceptors(*services, workspace, sandbox, can_undo);
  next.subagents = subagents_for(services, now);
  next.verify = now.verify.value_or("");
  for (const std::string& warning : context.loaded.warnings)
    next.notices.push_back({Level::warn, warning});
  return next;
}

}  // namespace rein::session
