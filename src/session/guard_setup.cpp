#include "session/guard_setup.hpp"

#include <re2/re2.h>

#include <filesystem>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"
#include "config/project_config.hpp"
#include "policy/hooks/hooks.hpp"
#include "policy/policy.hpp"
#include "policy/secret_values.hpp"
#include "session/agent_file_check.hpp"
#include "session/agent_setup.hpp"
#include "storage/session_file.hpp"

namespace rein::session {
namespace {

/// Returns the project's variables for Claude Code's hooks, which run on the host. No list can name
/// every variable that makes some program load a file which the agent writes. So the hooks get only
/// numbers, switches and those that their own reviewed text names.
std::vector<std::string> variables_for_hooks(const config::LoadedSettings& loaded) {
  if (loaded.variables.empty() || loaded.claude_hooks.empty()) return {};
  std::string text;
  for (const config::ClaudeHook& hook : loaded.claude_hooks) {
    text.append(hook.command).append("\n");
    if (hook.arguments) text.append(join(*hook.arguments, "\n")).append("\n");
  }
  for (const std::string& file : config::code_files(loaded.claude_hooks, {loaded.claude_root}))
    text.append(os::read_file(file, limits::agent_file).value_or("")).append("\n");
  static const RE2 plain(R"((?i)\w+=(?:\d+|true|false))");
  std::vector<std::string> variables = loaded.variables;
  std::erase_if(variables, [&](const std::string& variable) {
    if (config::selects_code(variable)) return true;
    if (RE2::FullMatch(variable, plain)) return false;
    const RE2 name(fmt::format(R"(\b{}\b)", variable.substr(0, variable.find('='))), RE2::Latin1);
    return !RE2::PartialMatch(text, name);
  });
  return variables;
}

}  // namespace

std::vector<std::string> own_files(const ProjectContext& context) {
  const config::LoadedSettings& loaded = context.loaded;
  // Protect these even if they do not exist yet, since creating one would change the next run.
  std::vector<std::string> own{context.folders.config + "/agent.yaml",
                               context.folders.config + "/agent.yml",
                               config::user_mcp_file(context.folders),
                               context.folders.extensions(),
                               context.folders.config + "/agents",
                               context.folders.state,
                               context.folders.cache,
                               context.folders.runtime,
                               context.cwd + "/.rein",
                               "/etc/rein",
                               loaded.claude_root + "/.claude/settings.json",
                               loaded.claude_root + "/.claude/settings.local.json"};
  for (const auto& file : loaded.files)
    if (!file.path.ends_with("/.claude")) own.push_back(std::filesystem::absolute(file.path));
  own.insert(own.end(), loaded.code_files.begin(), loaded.code_files.end());
  for (const config::Manifest& extension : loaded.extensions.all) {
    if (!extension.active()) continue;
    if (!is_within(context.cwd, extension.folder))
      own.push_back(extension.folder);
    else  // The extension's folder is the project itself, so protect only its code.
      std::ranges::move(config::code_of(extension).value_or(std::vector{extension.path()}),
                        std::back_inserter(own));
  }
  return own;
}

std::string claude_env_file(const std::string& scratch) { return scratch + "/hook-environment.sh"; }

Interceptors make_interceptors(const SharedServices& services, Workspace& workspace,
                               const sandbox::SandboxOptions& sandbox, bool can_undo) {
  const ProjectContext& context = services.context;
  const std::string& transcript_path = services.session_path;
  const config::LoadedSettings& loaded = context.loaded;
  policy::Boundary boundary{.open = services.added_folders, .scratch = workspace.scratch()};
  boundary.open.push_back(workspace.root());
  for (const std::string& path : own_files(context)) boundary.own.push_back(resolved(path));
  const bool elsewhere = config::is_remote(loaded.settings.sandbox.chosen());
  for (const config::ClaudeGrants& grants : loaded.claude_grants)
    for (const std::string& variable : grants.variables)
      policy::hide_variable(variable, context.secrets);
  Interceptors all;
  all.push_back(policy::make_secret_collector(context.secrets, context.cwd, workspace));
  // Hooks come before rules, so that an audit hook sees the calls that a rule denies.
  std::ranges::move(hooks::make_hooks(loaded.settings.hooks, context.folders.cache),
                    std::back_inserter(all));
  if (!loaded.claude_hooks.empty())
    all.push_back(hooks::make_claude_hooks(
        loaded.claude_hooks,
        {loaded.claude_root, transcript_path, elsewhere ? "" : claude_env_file(workspace.scratch()),
         transcript_path.empty() ? "" : storage::agents_folder(transcript_path),
         variables_for_hooks(loaded)},
        workspace));

  if (loaded.policy_mode || !loaded.policy_rules.ask.empty()) {
    // If other settings have widened the sandbox, it is not the one that the policy assumes.
    json::Object widened = loaded.settings.sandbox.to_json();
    for (const char* key : {"backend", "allowUnsandboxed", "image"}) widened.erase(key);
    if (loaded.settings.sandbox.network_kind() == config::Network::Kind::none)
      widened.erase("network");
    all.push_back(policy::make_machine_guard(
        {boundary, loaded.policy_rules, loaded.sandbox_imposed || widened.empty()},
        loaded.policy_mode, workspace));
  }
  policy::Policy rules{.boundary = boundary,
                       .rules = loaded.settings.rules,
                       .grants = services.grants,
                       .hosts = sandbox.hosts,
                       .can_undo = can_undo};
  std::ranges::move(skill_folder_rules(services.skills.all, context.cwd),
                    std::back_inserter(rules.rules.allow));
  for (const std::string& path : sandbox.paths.writable)
    if (std::ranges::count(boundary.open, path) == 0) {
      rules.boundary.open.push_back(path);
      rules.unrecorded.push_back(path);
    }
  all.push_back(policy::make_rule_guard(std::move(rules), workspace));
  all.push_back(policy::make_sandbox_guard(workspace));
  all.push_back(make_agent_file_check(context));
  return all;
}

}  // namespace rein::session
