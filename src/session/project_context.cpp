#include "session/project_context.hpp"

#include <filesystem>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/lapsed_guards.hpp"
#include "config/mcp_servers.hpp"
#include "config/project_config.hpp"
#include "config/saved_keys.hpp"
#include "config/trust.hpp"
#include "models/local/hugging_face.hpp"
#include "models/local/local_provider.hpp"
#include "models/providers/credentials.hpp"
#include "models/providers/endpoint.hpp"
#include "models/providers/presets.hpp"
#include "policy/extensions/extension_models.hpp"
#include "session/provider_names.hpp"
#include "session/trust_renewal.hpp"

namespace rein::session {

const config::ProviderNames& provider_names() {
  static const config::ProviderNames known = [] {
    config::ProviderNames words{
        .providers = {local::provider_name, extensions::provider_name},
        .is_url = [](std::string_view text) { return net::Url::parse(text).has_value(); }};
    for (const providers::Preset& preset : providers::presets())
      words.providers.push_back(preset.name);
    return words;
  }();
  return known;
}

std::string resolved(const std::string& path) {
  std::error_code ignored;
  return os::resolve(path, std::filesystem::current_path(ignored)).value_or(path);
}

Result<std::string> existing_folder(const std::string& path, std::string_view flag) {
  std::error_code error;
  std::string folder = std::filesystem::canonical(os::expand_home(path), error);
  if (error || !os::is_folder(folder))
    return misuse(fmt::format("{}: there is no folder {}", flag, path),
                  "Give a folder that exists.");
  return folder;
}

Result<std::string> working_folder(const ProjectOptions& options) {
  return existing_folder(options.cwd.empty() ? "." : options.cwd, "--cwd");
}

Result<ProjectContext> load_context(const ProjectOptions& options, std::string cwd,
                                    const std::string& also_secret) {
  ProjectContext context{.folders = config::Folders::from_environment(), .cwd = std::move(cwd)};
  const config::SettingsSources sources{context.folders, context.cwd,       options.agent_file,
                                        options.profile, options.settings,  options.trust,
                                        options.task,    options.extensions};
  context.loaded = REIN_TRY(config::load(sources, provider_names()));

  std::vector<std::string> variables = context.loaded.key_variables;
  variables.insert(variables.end(), {also_secret, std::string(local::hub_key_variable),
                                     std::string(providers::anthropic_headers_variable)});
  for (const providers::Preset& preset : providers::presets()) {
    variables.emplace_back(preset.key_variable);
    variables.emplace_back(preset.second_key_variable);
  }
  std::erase(variables, "");
  context.secrets = os::take_secrets(variables);
  providers::ignore_programs_in(context.cwd);
  const auto saved = config::read_saved_keys(context.folders);
  if (!saved) context.loaded.warnings.push_back(saved.error().text());
  for (const auto& [variable, key] : saved.value_or(config::SavedKeys())) {
    // The environment comes first, but the saved key must be redacted even so.
    if (context.secrets.get(variable).empty())
      context.secrets.add(variable, key);
    else if (key.size() >= 8)
      context.secrets.hide(key);
  }
  return context;
}

namespace {

/// Files that are trusted together. Each unit stands by itself, so that a change to an extension
/// leaves the settings trusted.
struct TrustUnit {
  std::vector<std::string> files;
  std::string entry;
};

Result<std::vector<TrustUnit>> trust_units(const config::Folders& folders, const std::string& cwd) {
  const config::ProjectConfig project = REIN_TRY(config::read_project(cwd, provider_names()));
  std::vector<TrustUnit> units;
  const config::ExtensionSearch search{.folders = folders, .cwd = cwd};
  for (const config::LapsedTrust& lapsed :
       config::find_lapsed_guards(project, search, REIN_TRY(config::find_extensions(search)),
                                  provider_names())
           .all)
    for (const std::string& file : lapsed.former) units.push_back({{file}});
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
  return units;
}

}  // namespace

Result<std::vector<std::string>> trust_project(const config::Folders& folders,
                                               const std::string& cwd) {
  std::vector<std::string> files;
  const std::vector<TrustUnit> units = REIN_TRY(trust_units(folders, cwd));
  for (const TrustUnit& unit : units) {
    REIN_TRY(config::trust(folders, unit.files, unit.entry));
    files.insert(files.end(), unit.files.begin(), unit.files.end());
  }
  for (const config::ClaudeGrants& grants : config::read_claude_grants(cwd)) {
    if (!grants.needs_trust()) continue;
    REIN_TRY(config::trust_grants(folders, grants.path, grants.digest));
    if (std::ranges::count(files, grants.path) == 0) files.push_back(grants.path);
  }
  if (files.empty())
    return misuse(
        "this project has no .rein/agent.yaml, no .mcp.json, no extensions, and no hooks, `allow` "
        "rules or `env` in .claude",
        "`rein init` writes one.");
  return files;
}

Result<> require_guards(const ProjectContext& context) {
  const auto lapsed =
      std::ranges::find(context.loaded.lapsed_guards, false, &config::LapsedTrust::blocks_calls);
  if (lapsed == context.loaded.lapsed_guards.end()) return {};
  return lapse_refusal(context, lapsed->changes);
}

}  // namespace rein::session
