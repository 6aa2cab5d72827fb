#include "config/settings_layers.hpp"

#include <re2/re2.h>

#include <filesystem>
#include <ranges>
#include <set>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/entry_parsers.hpp"
#include "config/lapsed_guards.hpp"
#include "config/mcp_servers.hpp"
#include "config/model_access.hpp"
#include "config/project_config.hpp"
#include "config/trust.hpp"

namespace rein::config {
namespace {

constexpr const char* policy_file = "/etc/rein/policy.yaml";

bool same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

/// Makes a project's path patterns relative to its root, even if rein starts in a subfolder.
void anchor_at(const std::string& root, Rules& rules) {
  const auto anchor = [&](std::string& pattern) {
    if (pattern.find('/') >= pattern.size() - 1 || pattern.starts_with('/') ||
        pattern.starts_with('~'))
      return;
    std::string escaped = root;
    RE2::GlobalReplace(&escaped, R"([*?\[{\\])", R"(\\\0)");
    pattern = escaped + "/" + pattern.substr(pattern.starts_with("./") ? 2 : 0);
  };
  std::ranges::for_each(rules.protect, anchor);
  for (auto* list : {&rules.allow, &rules.ask, &rules.deny})
    for (Rule& rule : *list)
      if (rule.pattern && is_among(rule.tool, "read write edit grep glob")) anchor(*rule.pattern);
}

class Loader {
 public:
  Loader(const SettingsSources& sources, const ProviderNames& provider_names)
      : sources_(sources), provider_names_(provider_names) {}

  Result<LoadedSettings> load() {
    if (const std::string path = user_mcp_file(sources_.folders); os::exists(path))
      REIN_TRY(add_mcp_file(path));
    const std::string user = sources_.folders.agent_file();
    if (os::exists(user)) add(user, REIN_TRY(read_agent_file(user, provider_names_)));

    if (auto& servers = loaded_.settings.mcp_servers) keep_out_of_project(*servers);

    ProjectConfig project = REIN_TRY(read_project(sources_.cwd, provider_names_));
    trust_ = sources_.trust_project || project.files.empty()
                 ? Trust{.holds = true}
                 : check_trust(sources_.folders, project.files);
    REIN_TRY(add_project_servers());
    if (!trust_.holds || project.agent_file.empty()) add_last_trusted(project);
    const std::string& own = project.agent_file;
    if (!own.empty() && !same_file(own, user) && !same_file(own, sources_.named_file))
      add_project(own, project.agent);

    if (const std::string& named = sources_.named_file; !named.empty())
      add(named, REIN_TRY(read_agent_file(named, provider_names_, true)));
    const bool task = sources_.task || !loaded_.settings.verify.value_or("").empty();
    const std::string profile = sources_.profile.empty() && task
                                    ? loaded_.settings.task_profile.value_or("")
                                    : sources_.profile;
    if (!profile.empty()) REIN_TRY(apply_profile(profile));
    check_profile_name("taskProfile", loaded_.settings.task_profile.value_or(""));
    check_profile_name("escalate", loaded_.settings.escalate.value_or(""));
    loaded_.settings.overlay(sources_.flags);
    REIN_TRY(apply_policy());
    check_fallback(loaded_.settings.model);
    for (ModelSettings& one : std::views::values(loaded_.settings.profiles)) check_fallback(one);
    REIN_TRY(add_claude_hooks(project));
    REIN_TRY(add_extensions());
    loaded_.lapsed_guards =
        find_lapsed_guards(project, loaded_.extension_search, loaded_.extensions, provider_names_)
            .all;
    REIN_TRY(check_rules());
    REIN_TRY(add_outer_rules(own));
    REIN_TRY(add_claude_rules());
    add_claude_grants(project);
    REIN_TRY(loaded_.settings.sandbox.check());

    for (const auto& [name, server] : loaded_.settings.mcp_servers.value_or(McpServers()))
      if (server.enabled)
        std::ranges::move(key_variables(server), std::back_inserter(loaded_.key_variables));
    std::erase(loaded_.key_variables, "");
    loaded_.code_files = code_files(loaded_.settings, {sources_.cwd});
    std::ranges::move(code_files(loaded_.claude_hooks, {project.claude_root, sources_.cwd}),
                      std::back_inserter(loaded_.code_files));
    return std::move(loaded_);
  }

 private:
  void add(const std::string& path, const AgentFile& file, bool trusted = true) {
    merge(file);
    loaded_.files.push_back({path, trusted});
  }

  void merge(const AgentFile& file) {
    loaded_.settings.overlay(file.settings);
    for (const ModelSettings* model : all_models(file.settings))
      std::ranges::move(model_key_variables(*model), std::back_inserter(loaded_.key_variables));
  }

  Result<> add_mcp_file(const std::string& path) {
    McpFile read = REIN_TRY(read_mcp_file(path));
    std::ranges::move(read.warnings, std::back_inserter(loaded_.warnings));
    AgentFile file;
    file.settings.mcp_servers = std::move(read.servers);
    add(path, file);
    return {};
  }

  /// `.mcp.json` is trusted separately from the other project files. If untrusted, it may be
  /// invalid.
  Result<> add_project_servers() {
    const std::vector<std::string> files = project_mcp_files(sources_.cwd);
    if (files.empty()) return {};
    const Trust trust =
        sources_.trust_project ? Trust{.holds = true} : check_trust(sources_.folders, files);
    if (trust.holds) return add_mcp_file(files.front());
    warn_untrusted(files.front(), trust, "its MCP servers do not run");
    return {};
  }

  void warn_untrusted(const std::string& path, const Trust& trust, std::string_view ignored) {
    loaded_.warnings.push_back(fmt::format(
        "{} is not trusted{}, so {}. Read it, then use /trust, run `rein trust` or pass --trust.",
        path, trust.changed.empty() ? "" : fmt::format(" ({} has changed)", trust.changed),
        ignored));
  }

  /// A session opens before it can ask about lapsed guards. It does so with the model and the
  /// sandbox that the user last trusted, and with none of the project's programs.
  void add_last_trusted(const ProjectConfig& project) {
    const ExtensionSearch search{sources_.folders, sources_.cwd, {}, false, sources_.trust_project};
    auto file = find_lapsed_guards(project, search, {}, provider_names_).trusted;
    if (!file) return;
    file->settings.hooks.clear();
    file->settings.tools.clear();
    file->settings.mcp_servers.reset();
    file->settings.rules = {};
    // A command without its line gives no key, and keeps other credentials from taking its place.
    for (ModelSettings* model : all_models(file->settings))
      if (model->key_command) model->key_command->line.clear();
    merge(*file);
  }

  void add_project(const std::string& path, AgentFile file) {
    if (const std::string root = os::parent_of(os::parent_of(path)); root != sources_.cwd)
      anchor_at(root, file.settings.rules);
    if (!trust_.holds) {
      for (const ToolDeclaration& tool : file.settings.tools)
        withheld_tools_.push_back(lower(tool.name));
      file.settings = loaded_.settings.tightening(file.settings);
      std::erase_if(file.keys,
                    [&](const std::string& key) { return is_honoured(key, file.settings); });
      if (!file.keys.empty())
        warn_untrusted(path, trust_, "these keys are ignored: " + join(file.keys, ", "));
    }
    add(path, file, trust_.holds);
  }

  Result<> apply_profile(const std::string& name) {
    Settings& settings = loaded_.settings;
    if (const auto found = settings.profiles.find(name); found != settings.profiles.end()) {
      settings.model.overlay(found->second);
      return {};
    }
    const auto known = std::views::keys(settings.profiles);
    return misuse(fmt::format("no profile is called `{}`", name),
                  known.empty() ? "Define it under `profiles` in an agent file."
                                : fmt::format("The profiles are {}.", join(known, ", ")));
  }

  void check_profile_name(const char* key, const std::string& name) {
    if (name.empty() || loaded_.settings.profiles.contains(name)) return;
    loaded_.warnings.push_back(fmt::format(
        "`{}` names `{}`, which is no profile. Define it under `profiles`.", key, name));
  }

  /// Removes the entries that do not say which model to use, since rein would have to pick one.
  void check_fallback(ModelSettings& model) {
    if (!model.fallback) return;
    std::erase_if(*model.fallback, [&](const std::string& name) {
      check_profile_name("fallback", name);
      const auto found = loaded_.settings.profiles.find(name);
      if (found == loaded_.settings.profiles.end()) return true;
      const ModelSettings& profile = found->second;
      if (!(profile.provider + profile.base_url + profile.model).empty()) return false;
      loaded_.warnings.push_back(fmt::format(
          "`fallback` names `{}`, which sets no `provider`, `baseUrl` or `model`, so it is skipped",
          name));
      return true;
    });
  }

  Result<> apply_policy() {
    // An unreadable policy must be an error, and not be treated as absent.
    std::error_code error;
    if (std::filesystem::symlink_status(policy_file, error).type() ==
        std::filesystem::file_type::not_found)
      return {};
    AgentFile file = REIN_TRY(read_agent_file(policy_file, provider_names_));
    Settings& policy = file.settings;
    if (policy.not_yolo && !policy.mode) policy.mode = Mode::auto_;
    loaded_.policy_rules = policy.rules;
    loaded_.policy_mode = policy.mode;
    if (policy.mode && loaded_.settings.permission_mode() > *policy.mode && loaded_.settings.mode)
      loaded_.warnings.push_back(
          fmt::format("{} allows no mode looser than `{}`", policy_file, name_of(*policy.mode)));
    if (ModelSettings& model = loaded_.settings.model; !policy.model.provider.empty()) {
      // Credentials that are not for another address also apply at the policy's.
      if (!model.base_url.empty() && model.base_url != policy.model.base_url)
        model.drop_credentials();
      model.base_url = model.provider.empty() ? "" : policy.model.base_url;
    }
    loaded_.model_imposed =
        !(policy.model.provider + policy.model.base_url + policy.model.model).empty();
    loaded_.thinking_imposed = policy.model.thinking.has_value();
    // An embeddings server would receive the conversation, although the policy does not name it.
    if (auto& embeddings = loaded_.settings.embeddings; embeddings && loaded_.model_imposed)
      embeddings->model = {.model = embeddings->model.model};

    loaded_.extensions_forbidden = policy.extensions == false;
    if (policy.mcp_servers) keep_out_of_project(*policy.mcp_servers);
    if (policy.mcp_servers &&
        !std::exchange(loaded_.settings.mcp_servers, {}).value_or(McpServers()).empty())
      loaded_.warnings.push_back(
          fmt::format("{} names the MCP servers, so no others run", policy_file));

    // The policy's limits can only tighten the settings. Its other keys override them.
    const Settings tighter = loaded_.settings.tightening(policy);
    policy.mode = tighter.mode;
    policy.max_turns = tighter.max_turns;
    policy.max_cost = tighter.max_cost;
    policy.agents = tighter.agents;
    policy.extensions.reset();
    policy.bash_tool = tighter.bash_tool;
    policy.edit_tools = tighter.edit_tools;
    // `fetch` runs outside the sandbox, so it would bypass a policy that closes the network.
    const bool closes_network = !policy.sandbox.to_json().empty() &&
                                policy.sandbox.backend != Backend::off &&
                                policy.sandbox.network_kind() != Network::Kind::all;
    policy.fetch_tool =
        closes_network && !policy.fetch_tool ? std::optional(false) : tighter.fetch_tool;
    if (SandboxSettings sandbox = std::exchange(policy.sandbox, {});
        !sandbox.to_json().empty() && sandbox.backend != Backend::off)
      impose(std::move(sandbox));
    add(policy_file, file);
    return {};
  }

  /// Enforces the policy's whole sandbox, including its defaults, because one extra writable folder
  /// could defeat the rest.
  void impose(SandboxSettings sandbox) {
    SandboxSettings& wanted = loaded_.settings.sandbox;
    sandbox.overlay(sandbox.tightening(wanted));
    const json::Object imposed = sandbox.to_json();
    std::vector<std::string> overruled;
    for (const auto& [key, value] : wanted.to_json())
      if (!imposed.contains(key) || imposed.at(key) != value) overruled.emplace_back(key);
    if (!overruled.empty())
      loaded_.warnings.push_back(
          fmt::format("{} sets the sandbox, so these of its keys are ignored elsewhere: {}",
                      policy_file, join(overruled, ", ")));
    wanted = std::move(sandbox);
    loaded_.sandbox_imposed = true;
  }

  Result<> add_claude_hooks(ProjectConfig& project) {
    ClaudeSettings all;
    const std::string user = os::home_folder() + "/.claude/settings.json";
    if (loaded_.settings.claude_user_hooks == true && os::exists(user)) {
      REIN_TRY(read_claude_settings(user, all));
      loaded_.files.push_back({user});
    }
    const std::string path = project.claude_root + "/.claude";
    if (loaded_.settings.claude_project_hooks != false && project.has_claude_hooks()) {
      loaded_.files.push_back({path, trust_.holds});
      if (!trust_.holds) {
        warn_untrusted(path, trust_, "its hooks do not run");
      } else {
        const ClaudeSettings own = REIN_TRY(project.claude);
        std::ranges::copy(own.hooks, std::back_inserter(all.hooks));
        std::ranges::copy(own.warnings, std::back_inserter(all.warnings));
        if (own.disabled) all.disabled = own.disabled;
      }
    }
    loaded_.claude_root = project.claude_root;
    if (all.disabled == true) return {};
    loaded_.claude_hooks = std::move(all.hooks);
    std::ranges::move(all.warnings, std::back_inserter(loaded_.warnings));
    return {};
  }

  /// The rules that only restrict also hold from the agent files above the nearest one.
  Result<> add_outer_rules(const std::string& nearest) {
    if (nearest.empty()) return {};
    const std::string root = repository_root(sources_.cwd);
    for (std::string folder = os::parent_of(os::parent_of(nearest)); folder.size() > root.size();) {
      folder = os::parent_of(folder);
      const std::string path = agent_file_in(folder + "/.rein");
      if (!os::exists(path) || same_file(path, sources_.folders.agent_file())) continue;
      Settings outer;
      outer.rules = REIN_TRY(read_agent_file(path, provider_names_)).settings.rules;
      anchor_at(folder, outer.rules);
      loaded_.settings.overlay(Settings().tightening(outer));
    }
    return {};
  }

  /// Claude Code's `deny` and `ask` rules only restrict, so they hold from every level of the
  /// repository and need no trust. The paths in the user's rules start from each of those levels.
  Result<> add_claude_rules() {
    std::vector<std::string> warnings;
    for (const std::string& folder : claude_folders(sources_.cwd)) {
      const std::set<std::string> files{os::home_folder() + "/.claude/settings.json",
                                        folder + "/.claude/settings.json",
                                        folder + "/.claude/settings.local.json"};
      for (const std::string& path : files)
        if (os::exists(path))
          REIN_TRY(read_claude_rules(path, folder, loaded_.settings.rules, warnings));
    }
    for (std::string& warning : warnings)
      if (std::ranges::count(loaded_.warnings, warning) == 0)
        loaded_.warnings.push_back(std::move(warning));
    return {};
  }

  void add_claude_grants(const ProjectConfig& project) {
    loaded_.claude_grants = read_claude_grants(sources_.cwd);
    for (ClaudeGrants& grants : loaded_.claude_grants) {
      if (!grants.needs_trust()) continue;
      grants.trusted = sources_.trust_project ||
                       (trust_.holds && std::ranges::count(project.files, grants.path) > 0) ||
                       trusts_grants(sources_.folders, grants.path, grants.digest);
      if (!grants.trusted) {
        warn_untrusted(grants.path, {}, "its `allow` rules and `env` are ignored");
        continue;
      }
      std::ranges::copy(grants.allow, std::back_inserter(loaded_.settings.rules.allow));
      for (const std::string& variable : grants.variables) {
        const std::string name = variable.substr(0, variable.find('=') + 1);
        std::erase_if(loaded_.variables, [&](const auto& old) { return old.starts_with(name); });
        loaded_.variables.push_back(variable);
      }
    }
  }

  Result<> add_extensions() {
    loaded_.extension_search = {
        sources_.folders, sources_.cwd, sources_.extensions,
        !loaded_.extensions_forbidden && loaded_.settings.extensions.value_or(true),
        sources_.trust_project};
    if (loaded_.extensions_forbidden) {
      if (sources_.extensions.empty()) return {};
      return misuse(fmt::format("{} allows no extensions", policy_file), "Leave --ext out.");
    }
    loaded_.extensions = REIN_TRY(find_extensions(loaded_.extension_search));
    return {};
  }

  /// Rejects rules for misspelt tools, which would guard nothing. A rule may validly name a tool
  /// that only another project declares, so only near misses are errors.
  Result<> check_rules() {
    std::vector<std::string> declared = withheld_tools_;
    for (const ToolDeclaration& tool : loaded_.settings.tools) declared.push_back(lower(tool.name));
    std::vector<std::string_view> known{"bash", "read", "write", "edit",
                                        "grep", "glob", "job",   "fetch"};
    known.insert(known.end(), declared.begin(), declared.end());
    const Rules& rules = loaded_.settings.rules;
    for (const auto* list : {&rules.allow, &rules.ask, &rules.deny}) {
      for (const Rule& rule : *list) {
        if (is_builtin_tool(rule.tool) || rule.tool.contains('*') ||
            std::ranges::count(known, rule.tool) > 0)
          continue;
        const std::string_view meant = nearest(rule.tool, known);
        const std::string problem = fmt::format("{}: there is no tool `{}`", rule.place, rule.tool);
        if (edit_distance(rule.tool, meant) <= 1)
          return misuse(problem, fmt::format("Did you mean `{}`?", meant));
        // An extension may still register the tool.
        if (std::ranges::none_of(loaded_.extensions.all, &Manifest::active))
          loaded_.warnings.push_back(problem + ", so this rule has no effect here");
      }
    }
    return {};
  }

  const SettingsSources& sources_;
  const ProviderNames& provider_names_;
  LoadedSettings loaded_;
  Trust trust_;
  std::vector<std::string> withheld_tools_;
};

}  // namespace

Result<LoadedSettings> load(const SettingsSources& sources, const ProviderNames& provider_names) {
  return Loader(sources, provider_names).load();
}

}  // namespace rein::config
