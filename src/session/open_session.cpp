#include "session/open_session.hpp"

#include "base/image/image_scaler.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/os/linux/signals.hpp"
#include "models/local/supervisor.hpp"
#include "policy/extensions/extension_host.hpp"
#include "session/agent_setup.hpp"
#include "session/command_setup.hpp"
#include "session/guard_setup.hpp"
#include "session/knowledge_sources.hpp"
#include "session/model_choice.hpp"
#include "session/permission_commands.hpp"
#include "session/plugin_list.hpp"
#include "session/subagent_factory.hpp"
#include "session/trust_command.hpp"
#include "session/trust_renewal.hpp"
#include "session/undoable_buffers.hpp"
#include "session/workspace_choice.hpp"
#include "tools/mcp/mcp_plugin.hpp"
#include "workspace/sandbox/home_layer.hpp"
#include "workspace/sandbox/interrupted_reviews.hpp"
#include "workspace/sandbox/sandbox_helper.hpp"
#include "workspace/undo/checkpoints.hpp"
#include "workspace/undo/unrecorded_changes.hpp"

namespace rein::session {
namespace {

std::vector<event::Notice> warnings_of(const SharedServices& services) {
  std::vector<event::Notice> notices;
  for (const auto* warnings : {&services.context.loaded.warnings, &services.instructions.warnings,
                               &services.skills.warnings, &services.agent_warnings})
    for (const std::string& warning : *warnings) notices.push_back({Level::warn, warning});
  for (const config::NamedAgent& one : services.named_agents)
    if (!one.file)
      notices.push_back({Level::warn, "a subagent's file is skipped: " + one.file.error().text()});
  return notices;
}

/// Returns null if checkpoints are switched off.
std::unique_ptr<Checkpoints> make_checkpoints(const ProjectContext& context,
                                              const sandbox::SandboxOptions& options,
                                              Workspace& workspace, bool stored) {
  const config::CheckpointSettings wanted =
      context.loaded.settings.checkpoints.value_or(config::CheckpointSettings());
  if (!wanted.enabled) return nullptr;
  if (options.settings.chosen() == config::Backend::ssh && options.settings.dir)
    return undo::make_unrecorded(
        {"the project is on an SSH host, where rein keeps no copies",
         "Without `sandbox.dir`, rein works on a copy of a project that is here."});
  return undo::make_checkpoints({.root = context.cwd,
                                 .folder = stored ? options.state + "/checkpoints" : "",
                                 .own = options.host.own,
                                 .most_bytes = wanted.megabytes * 1'000'000,
                                 .recorder = options.host.recorder},
                                workspace);
}

std::shared_ptr<extensions::ExtensionPlugin> make_host(const SessionOptions& options,
                                                       const ProjectContext& context) {
  if (context.loaded.extensions_forbidden) return nullptr;
  const config::ModelSettings& model = context.loaded.settings.model;
  return extensions::make_host(
      {.found = context.loaded.extensions,
       .find_again =
           [search = context.loaded.extension_search] { return config::find_extensions(search); },
       .logs = options.no_session ? std::nullopt : std::optional(context.folders),
       .model = {model.provider, model.model},
       .headless = options.single_prompt});
}

Result<std::shared_ptr<Plugin>> make_plugins(const SessionOptions& options, Project& project) {
  const ProjectContext& context = project.context;
  std::vector<std::string> roots = REIN_TRY(added_folders(options));
  roots.insert(roots.begin(), context.cwd);
  const auto host = make_host(options, context);
  project.extension_models = host.get();
  Plugins all{host, mcp::make_plugin(
                        [&context] {
                          return context.loaded.settings.mcp_servers.value_or(config::McpServers());
                        },
                        {context.folders, std::move(roots), context.secrets, !options.no_session})};
  if (options.plugin && !options.single_prompt) all.push_back(options.plugin(context));
  std::erase(all, nullptr);
  return combine(std::move(all));
}

/// A resumed session keeps the model that it last had, unless the settings name one.
void apply_stored_model(PreparedSession& prepared) {
  const std::optional<ModelChoice>& earlier = prepared.storage.conversation.model;
  config::ModelSettings model = prepared.project->configured_model;
  // The user may have changed the model since the flags were given.
  if (prepared.options.as_before && earlier)
    model.overlay({earlier->provider, earlier->model, earlier->base_url, earlier->key_variable});
  config::Settings& settings = prepared.project->context.loaded.settings;
  settings.model = with_earlier_model(model, earlier);
  if (earlier && (prepared.options.as_before || !names_server(model)))
    settings.model = with_access_of_profile(settings.model, settings.profiles);
  // The stored address may be spelled otherwise than the configured one, and so look like another.
  if (earlier && prepared.options.as_before) {
    config::Profiles configured;
    (configured[""] = prepared.project->configured_model).model.clear();
    settings.model = with_access_of_profile(settings.model, configured);
  }
}

/// A key often seems to be missing because the file that says where it is has been ignored.
Result<> check_model(const ProjectContext& context) {
  Result<> checked = check_model_settings(context.loaded.settings, context.secrets);
  for (const auto& file : context.loaded.files)
    if (!checked && !file.trusted && !file.path.ends_with("/.claude"))
      checked.error().hint += fmt::format(
          " If {} has that setting, read the file and run `rein trust`, since it is not trusted.",
          file.path);
  return checked;
}

ipc::SocketOptions socket_options(const PreparedSession& prepared) {
  const auto& [options, storage, project, notices] = prepared;
  const std::string& runtime = project->context.folders.runtime;
  ipc::LaunchRecord launch{resolved("."), options.lasting_flags};
  launch.arguments.push_back("--cwd=" + project->context.cwd);
  const History& prompts = storage.conversation.prompts;
  return {.registry = ipc::SocketRegistry(runtime),
          .session_path = storage.path,
          .launch = std::move(launch),
          .sequence = storage.conversation.sequence,
          .used = storage.used,
          .title = prompts.empty()
                       ? ""
                       : std::string(std::get<UserMessage>(*prompts.front()).as_typed()),
          // A single run that stores nothing does not create rein's folders just for a socket.
          .listens = !options.no_session || !options.single_prompt ||
                     os::is_folder(os::parent_of(runtime)),
          .takes_prompts = !options.single_prompt};
}

Result<std::shared_ptr<SharedServices>> make_services(const PreparedSession& prepared) {
  const auto& [options, storage, project, notices] = prepared;
  const ProjectContext& context = project->context;
  const config::Settings& settings = context.loaded.settings;
  auto services = std::make_shared<SharedServices>(context, storage.path);
  services->added_folders = REIN_TRY(added_folders(options));
  services->grants = REIN_TRY(load_grants(context));
  services->may_download = options.download;
  if (settings.agents_md.value_or(true))
    services->instructions = config::load_instructions(context.folders, setup_reader(context));
  services->skills = skills_of(context);
  for (Skill& skill : services->skills.all) skill.variables["CLAUDE_SESSION_ID"] = storage.info.id;
  services->agent_warnings = load_named_agents(context, services->named_agents).warnings;
  services->plugins = project->plugins;
  services->extension_models = project->extension_models;
  services->tools = options.tools;
  services->connect = options.connect;
  if (options.buffers && !config::is_remote(settings.sandbox.chosen()))
    services->buffers = options.buffers(storage.info.id);
  return services;
}

/// Sets how the session's prompts are judged and repeated.
Result<> set_task_options(agent::SessionSetup& setup, const SessionOptions& options,
                          const config::Settings& settings) {
  setup.planning = options.plan;
  setup.answer_schema = options.answer_schema;
  setup.verify = settings.verify.value_or("");
  if (options.settings.attempts && setup.verify.empty())
    return misuse("--attempts needs a check, to tell which attempt to keep",
                  "Add one, as in: --verify 'make test'");
  setup.attempts = settings.attempts.value_or(0);
  if (settings.profiles.contains(settings.escalate.value_or("")))
    setup.escalate = *settings.escalate;
  // In a conversation, `verify` applies only to the prompts that are marked as tasks.
  setup.task = options.task || (options.single_prompt && !options.plan && !setup.verify.empty());
  return {};
}

Result<std::optional<agent::Reconfiguration>> renew_and_reload(
    const std::shared_ptr<TrustCommand>& trust, UserPrompter& user, const std::stop_token& stop) {
  if (!REIN_TRY(renew_trust(trust->context, user, stop))) return std::nullopt;
  return REIN_TRY(trust->reload({}));
}

/// The setup borrows the project.
Result<agent::SessionSetup> assemble(PreparedSession prepared, const std::stop_token& stop) {
  auto& [options, storage, project, notices] = prepared;
  const ProjectContext& context = project->context;
  const config::Settings& settings = context.loaded.settings;
  const auto services = REIN_TRY(make_services(prepared));
  sandbox::SandboxOptions sandbox =
      REIN_TRY(sandbox_options(context, services->added_folders, storage.path, services->grants));
  show_skill_folders(sandbox.paths, services->skills.all);
  auto workspace =
      REIN_TRY(options.workspace ? options.workspace() : open_workspace(sandbox, stop));
  if (services->buffers)
    services->buffers = make_undoable(std::move(services->buffers), sandbox.host.recorder);
  const auto library = std::make_shared<ReloadableLibrary>(storage.path);
  REIN_TRY(library->load(context));
  services->knowledge = make_knowledge(context, services->skills.all, library);
  if (settings.agents_md.value_or(true))
    services->knowledge.instructions_for = folder_instructions(*services);

  agent::SessionSetup setup = make_setup(*services, settings, std::move(workspace));
  REIN_TRY(set_task_options(setup, options, settings));
  setup.interactive = !options.single_prompt;
  setup.replayable = setup.interactive || !context.loaded.extensions.all.empty();
  setup.warm_up = options.warm_up && storage.conversation.history.empty();
  setup.info = std::move(storage.info);
  setup.store = std::move(storage.store);
  setup.conversation = std::move(storage.conversation);
  if (options.as_before) setup.spent_earlier = storage.used.cost.value_or(0);
  if (!storage.path.empty() || setup.interactive)
    setup.checkpoints = make_checkpoints(context, sandbox, *setup.workspace, !storage.path.empty());
  const bool can_undo = setup.checkpoints != nullptr;
  setup.interceptors = make_interceptors(*services, *setup.workspace, sandbox, can_undo);
  setup.subagents = subagents_for(services, settings);
  setup.commands = command_setup(context, services->skills.all, setup.info);
  const PermissionCommands permissions{services->grants, context.cwd, sandbox.imposed,
                                       config::is_remote(sandbox.settings.chosen())};
  setup.commands.permissions = std::bind_front(&PermissionCommands::permissions, permissions);
  setup.commands.add_folder = std::bind_front(&PermissionCommands::add_folder, permissions);
  const auto trust = std::make_shared<TrustCommand>(
      TrustCommand{options, project->context, services, *setup.workspace, sandbox, can_undo,
                   library, project->configured_model});
  setup.commands.trust = [trust](bool grant) { return (*trust)(grant); };
  if (setup.interactive) setup.commands.renew_trust = std::bind_front(renew_and_reload, trust);
  for (const auto& [path, text] : services->instructions.files)
    setup.commands.instructions.push_back(
        {path, os::shorten_home(setup.workspace->shown(path)), text});
  // A single run reports a broken template only if its slash command is not found.
  if (setup.interactive)
    for (std::string& fault : std::exchange(setup.commands.faults, {}))
      notices.push_back({Level::warn, std::move(fault)});

  const std::vector<event::Notice> warnings = warnings_of(*services);
  setup.notices.insert(setup.notices.begin(), warnings.begin(), warnings.end());
  setup.notices.insert(setup.notices.end(), notices.begin(), notices.end());
  return setup;
}

}  // namespace

void initialize_process(int argc, char** argv) {
  if (argc > 4 && argv[1] == sandbox::layer_flag) sandbox::run_with_layer(argv + 2);
  os::prepare_process();
  if (argc == 2 && argv[1] == sandbox::helper_flag) sandbox::run_sandbox_helper();
  if (argc == 2 && argv[1] == image::scaler_flag) image::run_scaler();
  if (argc == 3 && argv[1] == sandbox::review_flag) sandbox::review_after_crash(argv[2]);
  if (argc == 2 && argv[1] == local::supervisor_flag) {
    local::supervise_model_server();
    std::exit(0);
  }
}

Result<> reload_settings(PreparedSession& prepared) {
  const std::optional<ModelChoice>& earlier = prepared.storage.conversation.model;
  Project& project = *prepared.project;
  project.context = REIN_TRY(load_context(prepared.options, prepared.storage.info.cwd,
                                          earlier ? earlier->key_variable : ""));
  project.configured_model = project.context.loaded.settings.model;
  return {};
}

Result<PreparedSession> prepare_session(SessionOptions options, std::shared_ptr<Project> project) {
  SessionStorage storage = REIN_TRY(open_storage(options));
  PreparedSession prepared{std::move(options), std::move(storage), std::move(project)};
  if (prepared.project) return prepared;
  prepared.project = std::make_shared<Project>();
  REIN_TRY(reload_settings(prepared));
  return prepared;
}

Result<Session> start_session(PreparedSession prepared, const std::stop_token& stop) {
  Session session{prepared.project};
  const ProjectContext& context = session.context();
  apply_stored_model(prepared);
  // A conversation asks its clients before it does any work.
  if (prepared.options.single_prompt || os::started_by_rein())
    REIN_TRY(require_guards(context));
  else if (!context.loaded.lapsed_guards.empty())
    prepared.notices.push_back(
        {Level::warn, "this project's trusted guards have changed, so rein asks before it works"});
  REIN_TRY(check_model(context));
  if (!session.project->plugins)
    session.project->plugins = REIN_TRY(make_plugins(prepared.options, *session.project));
  ipc::SocketOptions socket = socket_options(prepared);
  agent::SessionSetup setup = REIN_TRY(assemble(std::move(prepared), stop));
  session.port = ipc::serve(agent::make_session(std::move(setup), context.secrets),
                            std::move(socket), context.secrets);
  return session;
}

Result<Session> open_session(SessionOptions options, const std::stop_token& stop) {
  return start_session(REIN_TRY(prepare_session(std::move(options))), stop);
}

}  // namespace rein::session
