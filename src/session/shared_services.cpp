#include "session/shared_services.hpp"

#include <future>

#include "base/text.hpp"
#include "harness/harness_choice.hpp"
#include "session/environment_facts.hpp"
#include "session/knowledge_sources.hpp"
#include "session/model_choice.hpp"
#include "session/saved_shell_state.hpp"
#include "session/system_prompt.hpp"
#include "tools/builtin.hpp"
#include "tools/declared/declared_tool.hpp"
#include "tools/fetch/fetch_tool.hpp"
#include "tools/fetch/web_search.hpp"
#include "tools/jobs.hpp"

namespace rein::session {
namespace {

/// A tool is offered only where it can work.
void add_tools(agent::SessionSetup& setup, const config::Settings& settings,
               const ProjectContext& context, const std::string& session_path) {
  Workspace& workspace = *setup.workspace;
  const auto warn = [&](const char* message) { setup.notices.push_back({Level::warn, message}); };
  if (settings.bash_tool.value_or(true)) {
    tools::ShellTools shell{workspace.shell(), workspace.outside() != nullptr,
                            std::make_shared<tools::Jobs>()};
    shell.variables = [&context] { return context.loaded.variables; };
    if (!session_path.empty()) {
      shell.state = load_shell_state(session_path, workspace.root());
      // If saving fails, each result after a resume still names the real working folder.
      shell.save_state = [&context, session_path, root = workspace.root()](const ShellState& now) {
        std::ignore = save_shell_state(session_path, root, now, context.secrets);
      };
    }
    setup.jobs = shell.jobs;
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

/// Adds the tools that run on the host, wherever the workspace is.
void add_host_tools(agent::SessionSetup& setup, const config::Settings& settings,
                    std::vector<Skill> skills) {
  const bool general = settings.is_general();
  const auto& library = setup.knowledge.library;
  Tools& all = setup.tools;
  std::erase_if(skills, [](const Skill& skill) { return !skill.for_model; });
  if (general) all.push_back(tools::make_todo());
  if (settings.fetch_tool.value_or(general)) all.push_back(fetch::make_tool());
  // A query can carry data as an address can, so the switch for `fetch` turns searching off too.
  if (const auto service = net::Url::parse(settings.web_search_url);
      service && settings.fetch_tool != false)
    all.push_back(fetch::make_web_search(*service));
  if (settings.ask_user_tool.value_or(general)) all.push_back(tools::make_ask_user());
  if (settings.plan_tool.value_or(general)) all.push_back(tools::make_plan());
  if (!skills.empty()) all.push_back(tools::make_skill(std::move(skills)));
  if (general) all.push_back(tools::make_search(library, RecallSource::memory));
  if (library->has(RecallSource::docs))
    all.push_back(tools::make_search(library, RecallSource::docs));
}

}  // namespace

agent::ModelSetup model_for(const SharedServices& services, const config::Settings& settings,
                            Workspace& workspace, const std::string& model) {
  const ProjectContext& context = services.context;
  Guidance guidance = settings.guidance.value_or(Guidance());
  // A specialised agent sees only what its declared tools show it.
  if (!settings.is_general()) guidance.facts = false;
  const std::string extra =
      (settings.skills_dir == "" ? "" : skills_prompt(services.skills.all)) +
      (workspace.has_program("bash") ? "" : "\nCommands run in POSIX sh; there is no bash.");
  const auto system_for = [&](HarnessKind harness) {
    return system_prompt(harness, settings, workspace, services.added_folders,
                         services.instructions) +
           extra;
  };
  // The facts that vary come last, so that servers can reuse their cache of all that precedes them.
  // They are gathered once, when the prompt is first needed.
  const std::shared_future<std::string> facts =
      std::async(std::launch::deferred,
                 [root = workspace.root(), general = settings.is_general(),
                  sandbox = settings.sandbox]() -> std::string {
                   return general ? "\n\n" + environment_facts(root, sandbox) : "";
                 });
  harness::HarnessOptions options{guidance, std::string(trim(settings.system.value_or("")))};
  for (const auto& file : services.instructions.files) options.instructions += "\n\n" + file.text;
  const auto overrides = std::make_shared<agent::ModelOverrides>();
  const Connect connect = services.connect ? services.connect
                                           : make_connect(context, services.extension_models,
                                                          services.may_download, overrides);
  return {.name = settings.model.model,
          .connect =
              [connect, model](const std::string& name, UserPrompter& prompter,
                               const std::stop_token& stop) {
                return connect(name.empty() ? model : name, prompter, stop);
              },
          .models = std::bind_front(model_items, std::cref(context), services.extension_models),
          .system =
              [plain = system_for(HarnessKind::plain), facts,
               guided = system_for(HarnessKind::guided)](HarnessKind kind) {
                return kind == HarnessKind::plain ? plain + facts.get() : guided;
              },
          .harness =
              [wanted = settings.harness, options, overrides, configured = settings.model.thinking,
               has_budget = settings.guidance.has_value()](const ModelInfo& info) {
                harness::HarnessOptions fitted = options;
                if (!has_budget &&
                    (overrides->thinking ? overrides->thinking : configured) > Thinking::low)
                  fitted.guidance.thinking_budget = 0;  // The user asked for more thinking.
                return harness::make(wanted.value_or(harness::kind_for(info)), fitted);
              },
          .thinking =
              [&context](const std::string& name) { return configured_thinking(context, name); },
          .fallback =
              [&context, model](const std::string& name) {
                return configured_fallback(context, name.empty() ? model : name);
              },
          .overrides = overrides};
}

agent::SessionSetup make_setup(const SharedServices& services, const config::Settings& settings,
                               std::unique_ptr<Workspace> workspace,
                               const std::optional<std::string>& subagent_model) {
  const ProjectContext& context = services.context;
  agent::SessionSetup setup{.workspace = std::move(workspace),
                            .buffers = services.buffers,
                            .knowledge = services.knowledge,
                            .plugins = services.plugins,
                            .mode = settings.permission_mode(),
                            .loosest_mode = context.loaded.policy_mode.value_or(Mode::yolo),
                            .max_turns = settings.turn_limit(),
                            .max_cost = settings.max_cost};
  setup.model = model_for(services, settings, *setup.workspace, subagent_model.value_or(""));
  add_tools(setup, settings, context, subagent_model ? "" : services.session_path);
  add_host_tools(setup, settings,
                 settings.skills_dir == "" ? std::vector<Skill>() : services.skills.all);
  // Modules run on this machine, wherever the workspace is.
  const bool here = !config::is_remote(settings.sandbox.chosen());
  for (const config::ToolDeclaration& tool : settings.tools)
    setup.tools.push_back(declared::make_tool(tool, here ? setup.workspace->root() : context.cwd,
                                              context.folders.cache));
  setup.tools.insert(setup.tools.end(), services.tools.begin(), services.tools.end());
  return setup;
}

}  // namespace rein::session
