#include "session/trust_command.hpp"

#include <algorithm>
#include <tuple>

#include "base/os/linux/reaper.hpp"
#include "base/text.hpp"
#include "config/model_access.hpp"
#include "config/trust.hpp"
#include "session/agent_setup.hpp"
#include "session/guard_setup.hpp"
#include "session/subagent_factory.hpp"
#include "session/workspace_choice.hpp"
#include "workspace/subagent_workspace.hpp"

namespace rein::session {
namespace {

/// Keeps the session's model in `fresh` unless the settings now name another, and returns whether
/// they do.
bool choose_model(config::ModelSettings& fresh, const config::ModelSettings& configured,
                  const config::ModelSettings& present) {
  const auto choice = [](auto& model) {
    return std::tie(model.provider, model.model, model.base_url, model.key_variable,
                    model.key_command, model.headers, model.region, model.cloud_project);
  };
  if (choice(fresh) != choice(configured)) return true;
  choice(fresh) = choice(present);
  return false;
}

}  // namespace

Result<agent::Reconfiguration> TrustCommand::operator()(bool grant) {
  if (os::started_by_rein())
    return misuse("an agent cannot change what rein trusts", "Do this in a rein of your own.");
  agent::Reconfiguration next{.summary = "This project is no longer trusted."};
  if (grant) {
    // Typing the command is the user's consent, as running `rein trust` is.
    const std::vector<std::string> files = REIN_TRY(trust_project(context.folders, context.cwd));
    next.summary = fmt::format("Trusted until one of these changes: {}.", some_of(files, 12, 200));
  } else {
    REIN_TRY(config::distrust(context.folders, context.cwd));
    options.trust = false;
  }
  return reload(std::move(next));
}

Result<agent::Reconfiguration> TrustCommand::reload(agent::Reconfiguration next) {
  ProjectContext fresh = REIN_TRY(load_context(options, context.cwd));
  config::Settings& settings = fresh.loaded.settings;
  REIN_TRY(require_guards(fresh));
  const auto needs_new_key = [&](const config::ModelSettings& model) {
    return std::ranges::any_of(config::model_key_variables(model), [&](const std::string& key) {
      return fresh.secrets.get(key) != context.secrets.get(key);
    });
  };
  if (settings.embeddings && needs_new_key(settings.embeddings->model)) {
    settings.embeddings.reset();
    next.notices.push_back(
        {Level::warn, "rein reads keys at its start, so `embeddings` applies from the next one"});
  }
  if (needs_new_key(settings.model)) {
    settings.model = context.loaded.settings.model;
    next.notices.push_back(
        {Level::warn, "rein reads keys at its start, so the new model applies from the next one"});
  } else {
    const config::ModelSettings earlier = std::exchange(configured_model, settings.model);
    next.changes_model = choose_model(settings.model, earlier, context.loaded.settings.model);
  }
  settings.mode = context.loaded.settings.mode;
  sandbox::SandboxOptions wanted = sandbox;
  REIN_TRY(apply_settings(wanted, fresh, services->added_folders, services->grants));
  show_skill_folders(wanted.paths, services->skills.all);
  const bool differs = wanted.settings.to_json() != sandbox.settings.to_json();
  if (wanted.settings.chosen() == sandbox.settings.chosen() &&
      sandbox::reconfigure(workspace, wanted)) {
    sandbox = std::move(wanted);
  } else if (differs) {
    settings.sandbox = sandbox.settings;
    next.notices.push_back({Level::warn, "the new `sandbox` settings apply from the next session"});
  }
  context.loaded = std::move(fresh.loaded);
  if (const auto loaded = library->load(context); !loaded)
    next.notices.push_back({Level::warn, "searches go by words alone: " + loaded.error().text()});
  services->agent_warnings = load_named_agents(context, services->named_agents).warnings;

  const config::Settings& now = context.loaded.settings;
  next.tools = make_setup(*services, now, workspace::borrow(workspace)).tools;
  next.interceptors = make_interceptors(*services, workspace, sandbox, can_undo);
  next.subagents = subagents_for(services, now);
  next.model = model_for(*services, now, workspace);
  next.max_turns = now.turn_limit();
  next.max_cost = now.max_cost;
  next.verify = now.verify.value_or("");
  next.attempts = now.attempts.value_or(0);
  if (now.profiles.contains(now.escalate.value_or(""))) next.escalate = *now.escalate;
  for (const std::string& warning : context.loaded.warnings)
    next.notices.push_back({Level::warn, warning});
  return next;
}

}  // namespace rein::session
