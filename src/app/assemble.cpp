#include "app/assemble.hpp"

#include "app/governance.hpp"
#include "app/input.hpp"
#include "app/knowledge.hpp"
#include "app/lapsed_trust.hpp"
#include "app/model_choice.hpp"
#include "app/recruiter.hpp"
#include "app/vocabulary.hpp"
#include "app/workspace_choice.hpp"
#include "base/ids.hpp"
#include "extensions/host.hpp"
#include "mcp/hub.hpp"
#include "os/files.hpp"
#include "rooms/sharing.hpp"
#include "store/catalog.hpp"
#include "store/session_file.hpp"
#include "undo/checkpoints.hpp"

namespace rein::app {
namespace {

Result<Opened> reopen(const Invocation& invocation, const std::string& path,
                      const std::string& cwd) {
  store::Reopened reopened;
  if (invocation.no_session) {
    reopened.transcript = REIN_TRY(store::read_session_file(path));
    reopened.store = store::make_memory_store(reopened.transcript.tree);
  } else {
    reopened = REIN_TRY(store::reopen_session_file(path));
  }
  const store::Header& header = reopened.transcript.header;
  Opened opened{.info = {header.id, cwd},
                .path = invocation.no_session ? "" : path,
                .store = std::move(reopened.store)};
  if (invocation.cwd.empty() && !invocation.continue_latest) {
    if (!os::is_folder(header.cwd))
      return misuse(fmt::format("that session's folder {} is gone", header.cwd),
                    "Name its new place with --cwd.");
    opened.info.cwd = header.cwd;
  }
  for (const Entry& entry : reopened.transcript.entries) opened.conversation.apply(entry);
  for (const auto& [id, node] : reopened.transcript.tree.nodes)
    if (const auto* message = std::get_if<MessagePtr>(&node.entry))
      if (const auto* reply = std::get_if<AssistantMessage>(message->get()))
        opened.used += reply->usage;
  return opened;
}

std::vector<event::Notice> warnings_of(const Outfit& outfit) {
  std::vector<event::Notice> notices;
  for (const auto* warnings :
       {&outfit.context.loaded.warnings, &outfit.instructions.warnings, &outfit.skills.warnings})
    for (const std::string& warning : *warnings) notices.push_back({Level::warn, warning});
  for (const config::NamedAgent& one : outfit.named_agents)
    if (!one.file)
      notices.push_back({Level::warn, "a sub-agent's file is skipped: " + one.file.error().text()});
  return notices;
}

/// Null if they are switched off, or the project is not on this machine.
std::unique_ptr<Checkpoints> make_checkpoints(const Context& context,
                                              const sandbox::Options& options, Workspace& workspace,
                                              bool stored) {
  const config::CheckpointSettings wanted =
      context.loaded.settings.checkpoints.value_or(config::CheckpointSettings());
  if (!wanted.enabled ||
      (options.settings.chosen() == config::Backend::ssh && options.settings.dir))
    return nullptr;
  return undo::make_checkpoints({.root = context.cwd,
                                 .folder = stored ? options.state + "/checkpoints" : "",
                                 .own = options.host.own,
                                 .most_bytes = wanted.megabytes * 1'000'000,
                                 .recorder = options.host.recorder},
                                workspace);
}

std::shared_ptr<Extensions> make_host(const Invocation& invocation, const Context& context,
                                      bool headless) {
  if (context.loaded.extensions_forbidden) return std::make_shared<Extensions>();
  const config::ModelSettings& model = context.loaded.settings.model;
  return extensions::make_host(
      {.found = context.loaded.extensions,
       .find_again =
           [search = context.loaded.extension_search] { return config::find_extensions(search); },
       .logs = invocation.no_session ? std::nullopt : std::optional(context.folders),
       .model = {model.provider, model.model},
       .headless = headless});
}

}  // namespace

Result<Opened> open_session(const Invocation& invocation) {
  const std::string cwd = REIN_TRY(working_folder(invocation));
  const store::Catalog catalog(config::Folders::from_environment().sessions());
  if (invocation.continue_latest)
    return reopen(invocation, REIN_TRY(catalog.latest(cwd)).path, cwd);
  if (!invocation.resume.empty())
    return reopen(invocation, REIN_TRY(catalog.find(invocation.resume)).path, cwd);
  Opened opened{.info = {random_id(12), cwd}, .store = store::make_memory_store()};
  if (invocation.no_session) return opened;
  opened.path = catalog.path_for(cwd, opened.info.id);
  opened.store = store::create_session_file(opened.path, {.id = opened.info.id, .cwd = cwd});
  return opened;
}

Result<Context> context_for(const Invocation& invocation, const Opened& opened) {
  const std::optional<ModelChoice>& earlier = opened.conversation.model;
  Context context =
      REIN_TRY(load_context(invocation, opened.info.cwd, earlier ? earlier->key_variable : ""));
  config::ModelSettings& model = context.loaded.settings.model;
  // The person may have changed the model since the flags were given.
  if (invocation.as_before && earlier)
    model.overlay({earlier->provider, earlier->model, earlier->base_url, earlier->key_variable});
  model = with_earlier_model(model, earlier);
  return context;
}

Result<std::shared_ptr<Extensions>> make_extensions(const Invocation& invocation,
                                                    const Context& context, bool headless) {
  std::vector<std::string> roots = REIN_TRY(added_folders(invocation));
  roots.insert(roots.begin(), context.cwd);
  auto all = mcp::with_servers(
      make_host(invocation, context, headless),
      context.loaded.settings.mcp_servers.value_or(config::McpServers()),
      {context.folders, std::move(roots), context.secrets, !invocation.no_session});
  if (headless) return all;
  return rooms::with_rooms(std::move(all), {live::Registry(context.folders.runtime),
                                            context.loaded.settings.relay.value_or("")});
}

Result<agent::SessionSetup> assemble(const Invocation& invocation, const Context& context,
                                     Opened opened, std::shared_ptr<Extensions> extensions,
                                     bool interactive, const std::stop_token& stop) {
  const config::Settings& settings = context.loaded.settings;
  REIN_TRY(require_guards(context));
  REIN_TRY(check_model_settings(settings, context.secrets));
  const auto outfit = std::make_shared<Outfit>(context, opened.path);
  outfit->added_folders = REIN_TRY(added_folders(invocation));
  outfit->may_download = invocation.download;
  if (settings.agents_md.value_or(true))
    outfit->instructions = config::load_instructions(context.folders, context.cwd);
  outfit->skills = skills_of(context);
  outfit->named_agents = config::find_named_agents(context.folders, context.cwd, vocabulary());
  outfit->extensions = std::move(extensions);
  if (!config::is_elsewhere(settings.sandbox.chosen())) outfit->buffers = std::move(opened.buffers);
  json::Value answer_schema = REIN_TRY(read_schema(invocation.schema_file));

  const sandbox::Options options =
      REIN_TRY(sandbox_options(context, outfit->added_folders, opened.path));
  auto workspace = REIN_TRY(open_workspace(options, stop));
  outfit->knowledge = REIN_TRY(make_knowledge(context, outfit->skills.all, opened.path));
  agent::SessionSetup setup = equip(*outfit, settings, std::move(workspace));
  setup.info = std::move(opened.info);
  setup.store = std::move(opened.store);
  setup.conversation = std::move(opened.conversation);
  if (!opened.path.empty() || interactive)
    setup.checkpoints = make_checkpoints(context, options, *setup.workspace, !opened.path.empty());
  setup.interceptors = REIN_TRY(make_interceptors(context, *setup.workspace, outfit->added_folders,
                                                  options.wishes.writable, opened.path));
  setup.crew = crew_for(outfit, settings);
  setup.planning = invocation.plan;
  if (invocation.as_before) setup.spent_earlier = opened.used.cost.value_or(0);
  setup.answer_schema = std::move(answer_schema);
  setup.verify = settings.verify.value_or("");
  if (invocation.flags.attempts && setup.verify.empty())
    return misuse("--attempts needs a check, to tell which attempt to keep",
                  "Add one, as in: --verify 'make test'");
  setup.attempts = settings.attempts.value_or(0);
  if (settings.profiles.contains(settings.escalate.value_or("")))
    setup.escalate = *settings.escalate;
  // A conversation is not all tasks, so there an agent file's `verify` waits for one.
  setup.task = invocation.task || (!interactive && !invocation.plan && !setup.verify.empty());
  setup.interactive = interactive;
  setup.replayable = interactive || !context.loaded.extensions.all.empty();
  std::vector<event::Notice> notices = warnings_of(*outfit);
  setup.notices.insert(setup.notices.begin(), notices.begin(), notices.end());
  return setup;
}

}  // namespace rein::app
