#include "app/assemble.hpp"

#include "app/governance.hpp"
#include "app/input.hpp"
#include "app/knowledge.hpp"
#include "app/model_choice.hpp"
#include "app/system_prompt.hpp"
#include "app/workspace_choice.hpp"
#include "base/ids.hpp"
#include "declared/tools.hpp"
#include "fetch/tool.hpp"
#include "os/files.hpp"
#include "recovery/guide.hpp"
#include "store/catalog.hpp"
#include "store/session_file.hpp"
#include "tools/builtin.hpp"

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
  return opened;
}

/// A tool is offered only where it can work.
void add_tools(agent::SessionSetup& setup, const config::Settings& settings) {
  Workspace& workspace = *setup.workspace;
  const auto warn = [&](const char* message) { setup.notices.push_back({Level::warn, message}); };
  if (settings.bash_tool.value_or(true)) {
    const tools::Shell shell{workspace.shell(), workspace.outside() != nullptr};
    if (workspace.has_program(shell.program))
      setup.tools = tools::shell_tools(shell);
    else
      warn("bash is not on PATH, so the model cannot run commands");
  }
  if (!settings.edit_tools.value_or(true)) return;
  for (const auto make : {tools::make_read, tools::make_write, tools::make_edit})
    setup.tools.push_back(make());
  const bool has_ripgrep = workspace.has_program("rg");
  if (!has_ripgrep && !workspace.has_program("find"))
    return warn("rg is not on PATH, so the grep and glob tools are off. Install ripgrep.");
  for (const auto make : {tools::make_grep, tools::make_glob})
    setup.tools.push_back(make(has_ripgrep));
}

/// Those that work on the host, wherever the workspace is.
void add_host_tools(agent::SessionSetup& setup, const config::Settings& settings,
                    std::vector<Skill> skills) {
  const bool general = settings.is_general();
  const auto& library = setup.knowledge.library;
  Tools& all = setup.tools;
  std::erase_if(skills, [](const Skill& skill) { return !skill.for_model; });
  if (general) all.push_back(tools::make_todo());
  if (settings.fetch_tool.value_or(general)) all.push_back(fetch::make_tool());
  if (settings.ask_user_tool.value_or(general)) all.push_back(tools::make_ask_user());
  if (settings.plan_tool.value_or(general)) all.push_back(tools::make_plan());
  if (!skills.empty()) all.push_back(tools::make_skill(std::move(skills)));
  if (general) all.push_back(tools::make_search(library, Shelf::memory));
  if (library->has(Shelf::docs)) all.push_back(tools::make_search(library, Shelf::docs));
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

Result<agent::SessionSetup> assemble(const Invocation& invocation, const Context& context,
                                     Opened opened, bool interactive, const std::stop_token& stop) {
  const config::Settings& settings = context.loaded.settings;
  REIN_TRY(check_model_settings(settings, context.secrets));
  const std::vector<std::string> added = REIN_TRY(added_folders(invocation));
  json::Value answer_schema = REIN_TRY(read_schema(invocation.schema_file));
  config::Instructions instructions;
  if (settings.agents_md.value_or(true))
    instructions = config::load_instructions(context.folders, context.cwd);

  const sandbox::Options options = REIN_TRY(sandbox_options(context, added, opened.path));
  auto workspace = REIN_TRY(open_workspace(options, stop));
  const std::string root = workspace->root();
  const bool has_bash = workspace->has_program("bash");
  Guidance guidance = settings.guidance.value_or(Guidance());
  if (!settings.guidance && settings.model.thinking > Thinking::low)
    guidance.thinking_budget = 0;  // The user asked for more.
  // Such an agent sees only what its declared tools show it.
  if (!settings.is_general()) guidance.facts = false;
  const config::Skills skills = skills_of(context);
  const std::string extra =
      skills_prompt(skills.all) + (has_bash ? "" : "\nCommands run in POSIX sh; there is no bash.");
  const std::string verify = settings.verify.value_or("");
  agent::SessionSetup setup{
      .info = std::move(opened.info),
      .store = std::move(opened.store),
      .conversation = std::move(opened.conversation),
      .workspace = std::move(workspace),
      .checkpoints = make_checkpoints(context, !opened.path.empty(), interactive),
      .model = {.connect = make_connect(context, invocation.download),
                .models = [&context](
                              const std::stop_token& token) { return model_items(context, token); },
                .system =
                    [=, &settings](Harness harness) {
                      return system_prompt(harness, settings, root, added, instructions) + extra;
                    },
                .harness = settings.harness,
                .guidance = guidance,
                .guide = recovery::guide},
      .mode = settings.permission_mode(),
      .loosest_mode = context.loaded.policy_mode.value_or(Mode::yolo),
      .planning = invocation.plan,
      .max_turns = settings.turn_limit(),
      .max_cost = settings.max_cost,
      .answer_schema = std::move(answer_schema),
      // A conversation is not all tasks, so there an agent file's `verify` waits for one.
      .task = invocation.task || (!interactive && !invocation.plan && !verify.empty()),
      .verify = verify,
      .interactive = interactive};
  setup.knowledge = REIN_TRY(make_knowledge(context, skills.all, opened.path));
  setup.interceptors = REIN_TRY(
      make_interceptors(context, *setup.workspace, added, options.wishes.writable, opened.path));

  for (const auto* warnings :
       {&context.loaded.warnings, &std::as_const(instructions).warnings, &skills.warnings})
    for (const std::string& warning : *warnings) setup.notices.push_back({Level::warn, warning});
  add_tools(setup, settings);
  add_host_tools(setup, settings, skills.all);
  for (const config::ToolDeclaration& tool : settings.tools)
    setup.tools.push_back(declared::make_tool(tool, context.cwd, context.folders.cache));
  return setup;
}

}  // namespace rein::app
