// rein init, check and trust.

#include <ranges>

#include "base/net/url.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"
#include "config/named_agents.hpp"
#include "config/project_config.hpp"
#include "config/trust.hpp"
#include "frontends/cli/project_templates.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/text_table.hpp"
#include "session/project_context.hpp"
#include "session/provider_names.hpp"

namespace rein::cli {
namespace {

constexpr std::string_view starter =
    R"yaml(# rein's settings. `rein check` tests this file and shows what it adds up to.
# With no provider, rein uses a running server, else a key, else a local model.

# provider: ollama          # local, llamacpp, lmstudio, openai, anthropic, openrouter...
# model: qwen3.5:4b
# baseUrl: http://127.0.0.1:11434
# apiKeyEnv: MY_KEY         # the variable that holds the key, never the key itself
# sampling: { temperature: 0.2 }
# system: You look after this repository.
# maxTurns: 200             # model calls for one prompt

# permissions:
#   mode: auto              # ask, auto or yolo
#   allow: ["bash(git status *)"]
#   deny: ["read(.env)"]

# sandbox:
#   network: [example.com]  # or true; by default there is none
#   ports: [5173]           # servers inside that your browser may reach

# profiles:                 # rein --profile big
#   big: { provider: anthropic, model: claude-opus-5-5 }
)yaml";

/// Those that are listed only if some file sets them.
void add_rarer(const config::Settings& settings, json::Object& out) {
  const auto add = [&](const char* key, const auto& value) {
    if (value) out[key] = *value;
  };
  add("planTool", settings.plan_tool);
  add("fetchContentTool", settings.fetch_tool);
  add("askUserTool", settings.ask_user_tool);
  add("displayHooks", settings.display_hooks);
  add("skillsDir", settings.skills_dir);
  add("docsDir", settings.docs_dir);
  add("bell", settings.bell);
  if (settings.extensions == false && !out.contains("extensions"))
    out["extensions"] = json::Array();
  if (const auto& embeddings = settings.embeddings)
    out["embeddings.model"] = embeddings->model.model;
  if (const auto& recall = settings.recall)
    out["recall"] = json::Object{
        {"enabled", recall->enabled}, {"hits", recall->hits}, {"minScore", recall->least_score}};
  if (const auto& checkpoints = settings.checkpoints)
    out["checkpoints"] =
        json::Object{{"enabled", checkpoints->enabled}, {"megabytes", checkpoints->megabytes}};
  if (const auto& guided = settings.guidance)
    out["guided"] = json::Object{{"recovery", guided->recovery},
                                 {"constrain", guided->constrain},
                                 {"facts", guided->facts},

                                 {"syntaxCheck", guided->syntax_check},
                                 {"runShellBlocks", guided->run_shell_blocks},
                                 {"thinkingBudget", guided->thinking_budget}};
}

json::Object effective(const config::LoadedSettings& loaded) {
  const config::Settings& settings = loaded.settings;
  const config::ModelSettings& model = settings.model;
  json::Object out;
  json::set_if(out, "provider", model.provider);
  json::set_if(out, "model", model.model);
  if (const auto url = net::Url::parse(model.base_url)) out["baseUrl"] = url->shown();
  json::set_if(out, "apiKeyEnv", model.key_variable);
  if (model.context_window) out["contextWindow"] = *model.context_window;
  if (!model.sampling.empty()) out["sampling"] = model.sampling;
  if (model.thinking) out["thinking"] = name_of(*model.thinking);
  if (model.first_token_timeout)
    out["firstTokenTimeout"] = format_duration(*model.first_token_timeout);
  if (model.watchdog_timeout) out["watchdogTimeout"] = format_duration(*model.watchdog_timeout);
  if (model.keep_loaded) out["keepLoaded"] = format_duration(*model.keep_loaded);
  if (model.price)
    out["price"] = json::Object{{"input", model.price->input}, {"output", model.price->output}};
  if (!settings.profiles.empty())
    out["profiles"] = json::strings(std::views::keys(settings.profiles));
  if (settings.system) out["system"] = *settings.system;
  out["permissions.mode"] = name_of(settings.permission_mode());
  out["sandbox.backend"] = name_of(settings.sandbox.chosen());
  for (const auto& [key, value] : settings.sandbox.to_json())
    out["sandbox." + std::string(key)] = value;
  if (settings.harness) out["harness"] = name_of(*settings.harness);
  if (settings.verify) out["verify"] = *settings.verify;
  if (settings.task_profile) out["taskProfile"] = *settings.task_profile;
  if (settings.attempts) out["attempts"] = *settings.attempts;
  if (settings.escalate) out["escalate"] = *settings.escalate;
  if (settings.idle_timeout) out["idleTimeout"] = format_duration(*settings.idle_timeout);
  if (settings.relay) out["relay"] = *settings.relay;
  out["maxTurns"] = settings.turn_limit();
  if (settings.max_cost) out["maxCost"] = *settings.max_cost;
  out["bashTool"] = settings.bash_tool.value_or(true);
  out["editTools"] = settings.edit_tools.value_or(true);
  if (const auto& agents = settings.agents) {
    out["agents.max"] = agents->most;
    out["agents.depth"] = agents->depth;
    if (agents->at_once) out["agents.parallel"] = *agents->at_once;
  }
  auto running = loaded.extensions.all | std::views::filter(&config::Manifest::active) |
                 std::views::transform(&config::Manifest::name);
  if (std::vector<std::string> names(running.begin(), running.end()); !names.empty())
    out["extensions"] = json::strings(names);
  if (settings.mcp_servers)
    out["mcpServers"] = json::strings(std::views::keys(*settings.mcp_servers));
  out["agentsMd.enabled"] = settings.agents_md.value_or(true);
  add_rarer(settings, out);
  const auto list = [&](const char* key, const auto& items, auto describe) {
    if (!items.empty()) out[key] = json::strings(items | std::views::transform(describe));
  };
  list("tools", settings.tools, &config::ToolDeclaration::name);
  list("hooks", settings.hooks, [](const auto& hook) { return hook.event + ": " + hook.name; });
  list("permissions.allow", settings.rules.allow, &config::Rule::text);
  list("permissions.ask", settings.rules.ask, &config::Rule::text);
  list("permissions.deny", settings.rules.deny, &config::Rule::text);
  list("permissions.protect", settings.rules.protect, std::identity());
  list("claudeHooks", loaded.claude_hooks,
       [](const auto& hook) { return hook.event + ": " + excerpt(hook.command, 60); });
  return out;
}

}  // namespace

Result<ExitCode> run_init(const Invocation& invocation, StandardStreams& terminal) {
  const auto folders = config::Folders::from_environment();
  const std::string cwd = REIN_TRY(session::working_folder(invocation));
  if (!invocation.words.empty()) {
    REIN_TRY(scaffold(invocation, cwd, terminal.out));
    return ExitCode::finished;
  }
  const std::string path = invocation.user ? folders.agent_file() : cwd + "/.rein/agent.yaml";
  if (os::exists(path))
    return misuse(fmt::format("{} exists, and was left as it is", path),
                  "Edit it, or remove it first.");
  REIN_TRY(os::make_folders(os::parent_of(path), invocation.user ? os::private_folder : 0777));
  REIN_TRY(os::replace_file(path, starter));
  terminal.out.line(fmt::format("Wrote {}. Edit it, then run `rein {}`.", path,
                                invocation.user ? "check" : "trust"));
  return ExitCode::finished;
}

Result<ExitCode> run_check(const Invocation& invocation, StandardStreams& terminal) {
  const session::ProjectContext context =
      REIN_TRY(session::load_context(invocation, REIN_TRY(session::working_folder(invocation))));
  std::vector<std::string> warnings = context.loaded.warnings;
  std::ranges::copy(context.loaded.extensions.warnings, std::back_inserter(warnings));
  for (const config::NamedAgent& one :
       config::find_named_agents(context.folders, context.cwd, session::provider_names()))
    REIN_TRY(config::narrow(context.loaded.settings, one));
  if (const auto& docs = context.loaded.settings.docs_dir)
    REIN_TRY(session::existing_folder(*docs, "docsDir"));
  json::Array files;
  for (const auto& file : context.loaded.files)
    files.emplace_back(json::Object{{"path", file.path}, {"trusted", file.trusted}});
  json::Object settings = effective(context.loaded);
  if (const auto saved = REIN_TRY(config::saved_approvals(context.folders, context.cwd));
      !saved.empty())
    settings["always allowed"] = json::strings(saved);
  if (invocation.json) {
    terminal.out.data(
        json::dump(json::Object{
            {"files", files}, {"settings", settings}, {"warnings", json::strings(warnings)}}) +
        '\n');
    return ExitCode::finished;
  }
  for (const std::string& warning : warnings)
    terminal.err.line("rein: " + warning, term::Style::warning);
  if (files.empty()) terminal.out.line("No agent file applies here; `rein init` writes one.");
  for (const auto& file : context.loaded.files) terminal.out.line(fmt::format("{}: ok", file.path));
  Rows rows;
  for (const auto& [key, value] : settings)
    rows.push_back({key, value.is_string() ? excerpt(value.get_string(), 100) : json::dump(value)});
  print_table(terminal.out, std::move(rows));
  return ExitCode::finished;
}

Result<ExitCode> run_trust(const Invocation& invocation, StandardStreams& terminal) {
  const auto folders = config::Folders::from_environment();
  const std::string cwd = REIN_TRY(session::working_folder(invocation));
  if (os::started_by_rein())
    return misuse("an agent cannot change what rein trusts", "Run this in a shell of your own.");
  if (invocation.forget) {
    REIN_TRY(config::forget_approvals(folders, cwd));
    terminal.out.line(fmt::format("Nothing is allowed for always in {} now.", cwd));
  }
  if (invocation.revoke) {
    REIN_TRY(config::distrust(folders, cwd));
    terminal.out.line("This project is no longer trusted.");
  }
  if (invocation.forget || invocation.revoke) return ExitCode::finished;
  const config::ProjectConfig project =
      REIN_TRY(config::read_project(cwd, session::provider_names()));
  // Each stands by itself, so that a change to an extension leaves the settings trusted.
  struct Unit {
    std::vector<std::string> files;
    std::string entry;
  };
  std::vector<Unit> units;
  if (!project.files.empty()) units.push_back({project.files});
  if (auto files = config::project_mcp_files(cwd); !files.empty()) {
    REIN_TRY(config::read_mcp_file(files.front()));
    units.push_back({std::move(files)});
  }
  for (const config::Manifest& one :
       REIN_TRY(config::find_extensions({.folders = folders, .cwd = cwd, .trust_project = true}))
           .all)
    if (one.source == config::Manifest::Source::project)
      units.push_back({REIN_TRY(config::code_of(one)), one.entry});
  if (units.empty())
    return misuse(
        "this project has no .rein/agent.yaml, no .mcp.json, no extensions, and no hooks in "
        ".claude",
        "`rein init` writes one.");
  for (const Unit& unit : units) REIN_TRY(config::trust(folders, unit.files, unit.entry));
  terminal.out.line("Trusted until one of these changes:");
  for (const Unit& unit : units) terminal.out.line("  " + join(unit.files, "\n  "));
  return ExitCode::finished;
}

}  // namespace rein::cli
