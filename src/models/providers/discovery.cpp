#include "models/providers/discovery.hpp"

#include <algorithm>

#include "base/os/environment.hpp"
#include "models/providers/hosted_models.hpp"

namespace rein::providers {
namespace {

using namespace std::chrono_literals;

std::optional<Endpoint> endpoint_at(config::ModelSettings settings, std::string_view provider,
                                    std::string_view url, const Secrets& secrets) {
  settings.provider = provider;
  settings.base_url = url;
  auto endpoint = make_endpoint(settings, secrets);
  return endpoint ? std::optional(std::move(*endpoint)) : std::nullopt;
}

bool serves(const RunningServer& server, const std::string& model) {
  return std::ranges::any_of(server.models, [&](const ListedModel& listed) {
    return model.empty() ? !listed.remote : listed.is(model);
  });
}

/// Whether a hosted service is likely to serve `model`.
bool may_host(const Preset& preset, std::string_view model) {
  if (const auto known = find_hosted_model(model, preset.name);
      known && known->provider == preset.name && known->name.contains('/') == model.contains('/'))
    return true;
  if (model.contains('/')) return preset.aggregator;
  if (preset.default_model.empty()) return false;
  const std::string_view family =
      preset.default_model.substr(0, preset.default_model.find('-') + 1);
  return model.starts_with(family) && !model.contains(':');
}

}  // namespace

std::vector<RunningServer> running_servers(const config::ModelSettings& settings,
                                           const Secrets& secrets, const std::stop_token& stop) {
  // Send each port only the key for its own kind of server, never the one from `apiKeyEnv`.
  config::ModelSettings keyless = settings;
  keyless.drop_credentials();
  std::vector<RunningServer> found;
  net::HttpClient client;
  const auto look = [&](std::string_view provider, std::string_view url) {
    auto endpoint = endpoint_at(keyless, provider, url, secrets);
    if (!endpoint) return;
    auto models = list_models(*endpoint, client, stop, 2s);
    if (models && !models->empty()) found.push_back({std::move(*endpoint), std::move(*models)});
  };
  for (const Preset& preset : presets()) {
    if (!preset.desktop) continue;
    look(preset.name, "");
    if (!preset.second_url.empty()) look(preset.name, preset.second_url);
  }
  return found;
}

std::vector<const Preset*> services_with_keys(const Secrets& secrets) {
  // An OpenAI-compatible server is more likely to support chat completions than Responses.
  const std::string_view skipped = os::env("OPENAI_BASE_URL").empty() ? "openai" : "responses";
  std::vector<const Preset*> found;
  for (const Preset& preset : presets())
    if (preset.hosted() && preset.name != skipped &&
        !secrets.get(usual_key_variable(preset, secrets)).empty())
      found.push_back(&preset);
  // A second variable, such as GOOGLE_API_KEY, may be set for another purpose.
  std::ranges::stable_partition(
      found, [&](const Preset* preset) { return !secrets.get(preset->key_variable).empty(); });
  return found;
}

std::optional<Discovered> discover(const config::ModelSettings& settings, const Secrets& secrets,
                                   const std::stop_token& stop) {
  const std::string& model = settings.model;
  for (RunningServer& server : running_servers(settings, secrets, stop)) {
    if (!serves(server, model)) continue;
    std::string why = fmt::format("found running at {}", server.endpoint.base.shown());
    return Discovered{std::move(server.endpoint), std::move(why)};
  }
  const bool has_address = !os::env("OPENAI_BASE_URL").empty();
  for (const Preset* preset : services_with_keys(secrets)) {
    // An address says more about the user's wish than a key that may be for another program.
    if (has_address && (preset->cloud != Cloud::none || secrets.get(preset->key_variable).empty()))
      continue;
    auto endpoint = endpoint_at(settings, preset->name, "", secrets);
    if (endpoint && (model.empty() || !endpoint->official() || may_host(*preset, model)))
      return Discovered{std::move(*endpoint),
                        fmt::format("{} is set", usual_key_variable(*preset, secrets))};
  }
  if (!has_address) return std::nullopt;
  auto endpoint = endpoint_at(settings, "openai", "", secrets);
  if (!endpoint) return std::nullopt;
  return Discovered{std::move(*endpoint), "OPENAI_BASE_URL is set"};
}

}  // namespace rein::providers
