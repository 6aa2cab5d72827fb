// rein init, check and trust.

#include <ranges>

#include "base/net/url.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"
#include "config/project_config.hpp"
#include "config/subagent_files.hpp"
#include "config/trust.hpp"
#include "frontends/cli/project_templates.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/text_table.hpp"
#include "models/providers/clouds/cloud_messages.hpp"
#include "models/providers/credentials.hpp"
#include "session/project_context.hpp"
#include "session/provider_names.hpp"
#include "session/setup_inventory.hpp"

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

/// Adds a setting's value to the output of `rein check`.
template <class T>
void show_value(json::Object& out, const std::string& key, const T& value) {
  if constexpr (std::is_enum_v<T>) {
    out[key] = name_of(value);
  } else if constexpr (std::is_same_v<T, Duration>) {
    out[key] = format_duration(value);
  } else if constexpr (std::is_same_v<T, config::Profiles> ||
                       std::is_same_v<T, config::McpServers> ||
                       std::is_same_v<T, config::RequestHeaders>) {
    out[key] = json::strings(std::views::keys(value));
  } else if constexpr (std::is_same_v<T, config::KeyCommand>) {
    // The rest of the line may hold a key.
    const std::size_t end = value.line.find_first_of(" =\t\n");
    out[key] = value.line.substr(0, end) + (end == std::string::npos ? "" : " ...");
  } else if constexpr (std::is_same_v<T, config::Price>) {
    out[key] = json::Object{{"input", value.input}, {"output", value.output}};
  } else if constexpr (std::is_same_v<T, config::Embeddings>) {
    out[key + ".model"] = value.model.model;
  } else if constexpr (std::is_same_v<T, config::Recall>) {
    out[key] = json::Object{
        {"enabled", value.enabled}, {"hits", value.hits}, {"minScore", value.least_score}};
  } else if constexpr (std::is_same_v<T, config::CheckpointSettings>) {
    out[key] = json::Object{{"enabled", value.enabled}, {"megabytes", value.megabytes}};
  } else if constexpr (std::is_same_v<T, config::AgentLimits>) {
    out[key + ".max"] = value.most;
    out[key + ".depth"] = value.depth;
    if (value.at_once) out[key + ".parallel"] = *value.at_once;
  } else if constexpr (std::is_same_v<T, Guidance>) {
    out[key] = json::Object{{"recovery", value.recovery},
                            {"constrain", value.constrain},
                            {"facts", value.facts},
                            {"syntaxCheck", value.syntax_check},
                            {"runShellBlocks", value.run_shell_blocks},
                            {"thinkingBudget", value.thinking_budget}};
  } else {
    out[key] = value;
  }
}

std::string list_entry(const std::string& text) { return text; }
std::string list_entry(const config::Rule& rule) { return rule.text; }
std::string list_entry(const config::ToolDeclaration& tool) { return tool.name; }
std::string list_entry(const config::HookDeclaration& hook) {
  return hook.event + ": " + hook.name;
}
std::string list_entry(const config::ClaudeHook& hook) {
  return hook.event + ": " + excerpt(hook.command, 60);
}

template <class T>
void show_value(json::Object& out, const std::string& key, const std::vector<T>& items) {
  json::Array& list = out[key].emplace_array();
  for (const T& item : items) list.emplace_back(list_entry(item));
}

/// Adds a setting to the output of `rein check` if it is set. The sandbox is always shown.
template <class T>
void show_setting(json::Object& out, const std::string& key, const T& setting) {
  if constexpr (std::is_same_v<T, config::SandboxSettings>) {
    out[key + ".backend"] = name_of(setting.chosen());
    for (const auto& [name, value] : setting.to_json()) out[key + "." + std::string(name)] = value;
  } else if constexpr (requires { setting.has_value(); }) {
    if (setting) show_value(out, key, *setting);
  } else if (!setting.empty()) {
    show_value(out, key, setting);
  }
}

/// Returns the settings that are set, and the defaults of the most important ones.
json::Object all_settings(const config::Settings& settings) {
  json::Object all{{"permissions.mode", name_of(settings.permission_mode())},
                   {"maxTurns", settings.turn_limit()},
                   {"bashTool", true},
                   {"editTools", true},
                   {"agentsMd.enabled", true}};
#define REIN_SHOW_MODEL_SETTING(key, member, ...) show_setting(all, (key), settings.model.member);
#define REIN_SHOW_SETTING(key, member, ...) show_setting(all, (key), settings.member);
  REIN_MODEL_SETTINGS(REIN_SHOW_MODEL_SETTING)
  REIN_SETTINGS(REIN_SHOW_SETTING)
  REIN_RULE_SETTINGS(REIN_SHOW_SETTING)
#undef REIN_SHOW_MODEL_SETTING
#undef REIN_SHOW_SETTING
  // An address may contain an API key, so only its safe part is shown.
  all.stable_erase("baseUrl");
  if (const auto url = net::Url::parse(settings.model.base_url)) all["baseUrl"] = url->shown();
  if (const auto url = net::Url::parse(settings.web_search_url))
    all["webSearch.url"] = url->shown();
  return all;
}

/// Returns what `rein check` lists, in order. A setting that is not named here comes last.
json::Object effective(const config::LoadedSettings& loaded) {
  const json::Object all = all_settings(loaded.settings);
  json::Object out;
  const auto list = [&](std::string_view names) {
    for (const std::string_view name : split(names, ' '))
      for (const auto& [key, value] : all)
        if (key == name || key.substr(0, key.find('.')) == name) out.emplace(key, value);
  };
  list("provider model baseUrl region cloudProject apiKeyEnv apiKeyCommand headers");
  list("contextWindow sampling thinking firstTokenTimeout");
  list("watchdogTimeout retryTimeout fallback");
  list("keepLoaded price profiles system permissions.mode sandbox harness verify");
  list("taskProfile attempts escalate idleTimeout relay maxTurns maxCost bashTool editTools");
  list("agents");
  std::vector<std::string> running;
  for (const config::Manifest& extension : loaded.extensions.all)
    if (extension.active()) running.push_back(extension.name);
  show_setting(out, "extensions", running);
  list("mcpServers agentsMd planTool fetchContentTool askUserTool displayHooks skillsDir docsDir");
  list("bell");
  if (loaded.settings.extensions == false) out.emplace("extensions", json::Array());
  list("embeddings recall checkpoints guided tools hooks permissions");
  show_setting(out, "claudeHooks", loaded.claude_hooks);
  for (const auto& [key, value] : all)
    if (!is_among(key.substr(0, key.find('.')), "acp claudeHooks description extensions"))
      out.emplace(key, value);
  return out;
}

/// A cloud's address and credentials follow from many variables and files, so show the outcome.
Result<> show_cloud(json::Object& out, const session::ProjectContext& context) {
  const config::ModelSettings& model = context.loaded.settings.model;
  const providers::Preset* preset = providers::find_preset(model.provider);
  if (preset == nullptr || preset->cloud == providers::Cloud::none) return {};
  const auto endpoint = REIN_TRY(providers::make_endpoint(model, context.secrets));
  out["requests go to"] = providers::cloud_messages_url(endpoint).value_or(endpoint.base).shown();
  const std::string variable = endpoint.key.empty() ? "nowhere" : endpoint.key_variable;
  out["credentials from"] = endpoint.credentials ? endpoint.credentials->name() : variable;
  return {};
}

void print_found(term::Output& out, const std::vector<config::FoundFile>& found,
                 const std::string& cwd) {
  if (found.empty()) return;
  out.line("");
  out.line("Instructions, skills, commands and other agents' files:");
  Rows rows;
  for (const auto& [path, use, why] : found)
    rows.push_back(
        {std::string(name_of(use)),
         path.starts_with(cwd + "/") ? path.substr(cwd.size() + 1) : os::shorten_home(path), why});
  print_table(out, std::move(rows));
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
  if (const auto shown = show_cloud(settings, context); !shown)
    warnings.push_back(shown.error().text());
  if (const auto saved = REIN_TRY(config::saved_approvals(context.folders, context.cwd));
      !saved.empty())
    settings["always allowed"] = json::strings(saved);
  const std::vector<config::FoundFile> found = session::setup_inventory(context);
  if (invocation.json) {
    json::Array entries;
    for (const auto& [path, use, why] : found)
      entries.emplace_back(json::Object{{"path", path}, {"use", name_of(use)}, {"why", why}});
    terminal.out.data(json::dump(json::Object{{"files", files},
                                              {"settings", settings},
                                              {"found", entries},
                                              {"warnings", json::strings(warnings)}}) +
                      '\n');
    return ExitCode::finished;
  }
  for (const std::string& warning : warnings)
    terminal.err.report("rein: " + warning, term::Style::warning);
  if (files.empty()) terminal.out.line("No agent file applies here; `rein init` writes one.");
  for (const auto& file : context.loaded.files) terminal.out.line(fmt::format("{}: ok", file.path));
  Rows rows;
  for (const auto& [key, value] : settings)
    rows.push_back({key, value.is_string() ? excerpt(value.get_string(), 100) : json::dump(value)});
  print_table(terminal.out, std::move(rows));
  print_found(terminal.out, found, context.cwd);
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
  const std::vector<std::string> files = REIN_TRY(session::trust_project(folders, cwd));
  terminal.out.line("Trusted until one of these changes:\n  " + join(files, "\n  "));
  return ExitCode::finished;
}

}  // namespace rein::cli
