#pragma once

#include "agent/session.hpp"
#include "config/instructions.hpp"
#include "config/skills.hpp"
#include "config/subagent_files.hpp"
#include "policy/extensions/extension_models.hpp"
#include "policy/grants.hpp"
#include "session/project_context.hpp"

namespace rein::session {

/// The resources that a session and all its subagents are built from. It borrows `context`.
struct SharedServices {
  const ProjectContext& context;
  std::string session_path;  ///< Empty with --no-session.
  std::vector<std::string> added_folders;
  std::shared_ptr<policy::Grants> grants;
  bool may_download = false;
  config::Instructions instructions;
  config::Skills skills;
  std::vector<config::NamedAgent> named_agents;
  std::vector<std::string> agent_warnings;  ///< Why files of Claude Code's subagents are skipped.
  agent::Knowledge knowledge;
  std::shared_ptr<Plugin> plugins;
  extensions::ExtensionModels* extension_models = nullptr;  ///< One of `plugins`, or null.
  std::shared_ptr<Buffers> buffers;
  Tools tools;      ///< Extra tools from the program that embeds rein.
  Connect connect;  ///< That program's own model, if it has one.
};

/// Sets up the workspace, model, tools and limits from `settings`. Only a subagent passes
/// `subagent_model`. Unless that is empty, it is a profile or a model to use instead.
agent::SessionSetup make_setup(const SharedServices& services, const config::Settings& settings,
                               std::unique_ptr<Workspace> workspace,
                               const std::optional<std::string>& subagent_model = {});

/// Sets up the model alone. The result borrows `workspace`.
agent::ModelSetup model_for(const SharedServices& services, const config::Settings& settings,
                            Workspace& workspace, const std::string& model = {});

}  // namespace rein::session
