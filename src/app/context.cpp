#include "app/context.hpp"

#include <filesystem>

#include "app/vocabulary.hpp"
#include "local/hub.hpp"
#include "local/provider.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "providers/presets.hpp"

namespace rein::app {

const config::Vocabulary& vocabulary() {
  static const config::Vocabulary known = [] {
    config::Vocabulary words{
        .providers = {local::provider_name},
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

Result<std::string> working_folder(const Invocation& invocation) {
  return existing_folder(invocation.cwd.empty() ? "." : invocation.cwd, "--cwd");
}

Result<Context> load_context(const Invocation& invocation, std::string cwd,
                             const std::string& also_secret) {
  Context context{.folders = config::Folders::from_environment(), .cwd = std::move(cwd)};
  const config::Sources sources{context.folders,    context.cwd,          invocation.agent_file,
                                invocation.profile, invocation.flags,     invocation.trust,
                                invocation.task,    invocation.extensions};
  context.loaded = REIN_TRY(config::load(sources, vocabulary()));

  std::vector<std::string> variables = context.loaded.key_variables;
  variables.insert(variables.end(), {also_secret, std::string(local::hub_key_variable)});
  for (const providers::Preset& preset : providers::presets())
    variables.emplace_back(preset.key_variable);
  std::erase(variables, "");
  context.secrets = os::take_secrets(variables);
  return context;
}

}  // namespace rein::app
