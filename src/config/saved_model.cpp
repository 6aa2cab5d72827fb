#include "config/saved_model.hpp"

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/agent_file.hpp"

namespace rein::config {
namespace {

std::string automatic_marker(const Folders& folders) { return folders.state + "/automatic-model"; }

}  // namespace

Result<> save_model(const Folders& folders, const ModelChoice& choice,
                    const ProviderNames& provider_names) {
  std::string lines;
  for (const auto& [key, value] : {std::pair("provider", choice.provider),
                                   {"model", choice.model},
                                   {"baseUrl", choice.base_url},
                                   {"apiKeyEnv", choice.key_variable}})
    // A server names its models, so quote them. A JSON string is valid YAML.
    if (!value.empty()) lines += fmt::format("{}: {}\n", key, json::dump(json::Value(value)));

  const std::string path = folders.agent_file();
  std::string text;
  if (os::exists(path)) text = REIN_TRY(os::read_file(path, limits::agent_file));
  text += (text.empty() || text.ends_with('\n') ? "" : "\n") + lines;

  const auto parsed = parse_agent_file(text, path, folders.config, provider_names);
  Result<> saved = parsed && parsed->settings.model.provider == choice.provider
                       ? os::make_folders(folders.config, os::private_folder)
                       : fail(fmt::format("rein cannot append to {}", path));
  if (saved) saved = os::replace_file(path, text);
  if (!saved) saved.error().hint = fmt::format("Add these settings yourself:\n{}", trim(lines));
  return saved;
}

Result<> save_automatic_model(const Folders& folders) {
  REIN_TRY(os::make_folders(folders.state, os::private_folder));
  return os::replace_file(automatic_marker(folders), "", os::private_file);
}

bool is_model_automatic(const Folders& folders) { return os::exists(automatic_marker(folders)); }

}  // namespace rein::config
