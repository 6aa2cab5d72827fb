#include "session/model_choice.hpp"

#include <algorithm>
#include <ranges>

#include "agent/session.hpp"
#include "base/text.hpp"
#include "models/local/local_provider.hpp"
#include "models/providers/discovery.hpp"
#include "models/providers/http_provider.hpp"
#include "session/provider_names.hpp"

namespace rein::session {
namespace {

/// Refuses a cost cap that cannot be enforced, instead of silently ignoring it.
Result<> check_cost_cap(const config::Settings& settings, const providers::Endpoint& endpoint) {
  if (!settings.max_cost || !endpoint.official() || endpoint.settings.price ||
      endpoint.preset->reports_cost)
    return {};
  // The service has yet to tell which model is behind such a name.
  if (endpoint.preset->cloud == providers::Cloud::azure || endpoint.model().starts_with("arn:"))
    return {};
  return misuse(
      fmt::format("rein does not know the price of {}, so it cannot keep to --max-cost",
                  endpoint.model()),
      "Set `price: {input: N, output: N}`, in dollars a million tokens, in the agent file.");
}

/// `name` is a profile, a model, or a provider and a model separated by a space.
config::Settings with_model(config::Settings settings, const std::string& name) {
  const std::string first = name.substr(0, name.find(' '));
  const bool has_provider =
      first != name && std::ranges::count(provider_names().providers, first) > 0;
  if (const auto profile = settings.profiles.find(name); profile != settings.profiles.end())
    settings.model.overlay(profile->second);
  else if (has_provider)
    settings.model.overlay(
        {.provider = first, .model = std::string(trim(name.substr(first.size())))});
  else
    settings.model.overlay({.model = name});
  return settings;
}

/// Returns the address as a session with these settings would store it.
std::optional<std::string> stored_address(config::ModelSettings model,
                                          const std::string& provider) {
  model.provider = provider;
  model.drop_credentials();
  model.key_command = config::KeyCommand();  // With a command, no other key is looked for.
  const auto endpoint = providers::make_endpoint(model, {});
  if (!endpoint) return std::nullopt;
  return endpoint->info.choice.base_url;
}

}  // namespace

config::ModelSettings with_earlier_model(config::ModelSettings settings,
                                         const std::optional<ModelChoice>& earlier) {
  if (!earlier || !settings.provider.empty() || !settings.base_url.empty()) return settings;
  const bool same_model = settings.model.empty() || settings.model == earlier->model;
  const auto fallback = same_model ? settings.fallback : std::nullopt;
  settings.overlay({earlier->provider, settings.model.empty() ? earlier->model : settings.model,
                    earlier->base_url,
                    settings.key_variable.empty() ? earlier->key_variable : settings.key_variable});
  settings.fallback = fallback;
  return settings;
}

config::ModelSettings with_access_of_profile(config::ModelSettings settings,
                                             const config::Profiles& profiles) {
  for (const config::ModelSettings& profile : std::views::values(profiles)) {
    // A cloud adds to a model's name, as in `us.anthropic.claude-sonnet-5-5`.
    if (!names_server(profile) || !settings.model.contains(profile.model) ||
        (!profile.provider.empty() && profile.provider != settings.provider) ||
        stored_address(profile, settings.provider) != settings.base_url)
      continue;
    if (!settings.key_command && settings.key_variable.empty())
      settings.key_command = profile.key_command;
    settings.headers.insert(profile.headers.begin(), profile.headers.end());
    if (settings.region.empty()) settings.region = profile.region;
    if (settings.cloud_project.empty()) settings.cloud_project = profile.cloud_project;
    break;
  }
  return settings;
}

std::vector<Item> profile_items(const ProjectContext& context) {
  std::vector<Item> items;
  items.reserve(context.loaded.settings.profiles.size());
  for (const auto& [name, profile] : context.loaded.settings.profiles)
    items.push_back({name, name, std::string(trim("profile " + profile.model))});
  return items;
}

Result<std::vector<Item>> model_items(const ProjectContext& context,
                                      extensions::ExtensionModels* from_extensions,
                                      const std::stop_token& stop) {
  std::vector<Item> items = profile_items(context);
  if (from_extensions != nullptr)
    std::ranges::move(from_extensions->list_models(stop), std::back_inserter(items));
  const auto offers = list_models(context, stop);
  if (!offers && items.empty()) return std::unexpected(offers.error());
  for (const ModelListing& offer : offers.value_or(std::vector<ModelListing>()))
    items.push_back({offer.provider + " " + offer.model, offer.model,
                     fmt::format("{}, {}", offer.provider, offer.state)});
  return items;
}

bool names_server(const config::ModelSettings& settings) {
  return settings.provider != local::provider_name &&
         settings.provider != extensions::provider_name &&
         (!settings.provider.empty() || !settings.base_url.empty());
}

Result<ModelSelection> choose_provider(const config::ModelSettings& settings,
                                       const Secrets& secrets, const std::stop_token& stop) {
  if (settings.provider == local::provider_name) return ModelSelection{};
  if (names_server(settings)) {
    providers::Endpoint endpoint = REIN_TRY(providers::make_endpoint(settings, secrets));
    return ModelSelection{.endpoint = std::move(endpoint)};
  }
  // These would otherwise go to whichever service happens to be found.
  if (settings.key_command || !settings.headers.empty())
    return misuse(fmt::format("`{}` is set, but no server is named",
                              settings.key_command ? "apiKeyCommand" : "headers"),
                  "Set `provider` or `baseUrl` beside it.");
  if (auto found = providers::discover(settings, secrets, stop))
    return ModelSelection{std::move(found->endpoint), std::move(found->why)};
  if (stop.stop_requested()) return cancelled();
  if (settings.model.empty())
    return ModelSelection{.why = "no server is running and no key is set"};
  if (local::is_local_model(settings.model)) return ModelSelection{};
  return misuse(
      fmt::format("no running server has the model `{}`, and no provider with an API key offers it",
                  settings.model),
      "Name its --provider, or pick one from `rein models`.");
}

Result<> check_model_settings(const config::Settings& settings, const Secrets& secrets) {
  if (!names_server(settings.model)) return {};
  return check_cost_cap(settings, REIN_TRY(providers::make_endpoint(settings.model, secrets)));
}

bool is_nearby(const ProjectContext& context, const std::string& name) {
  const config::ModelSettings model = with_model(context.loaded.settings, name).model;
  if (!names_server(model)) return model.provider != extensions::provider_name;
  const auto endpoint = providers::make_endpoint(model, context.secrets);
  return !endpoint || endpoint->info.nearby;
}

std::optional<Thinking> configured_thinking(const ProjectContext& context,
                                            const std::string& name) {
  return with_model(context.loaded.settings, name).model.thinking;
}

std::vector<std::string> configured_fallback(const ProjectContext& context,
                                             const std::string& name) {
  return with_model(context.loaded.settings, name)
      .model.fallback.value_or(std::vector<std::string>());
}

Connect make_connect(const ProjectContext& context, extensions::ExtensionModels* from_extensions,
                     bool may_download, std::shared_ptr<const agent::ModelOverrides> overrides) {
  return [&context, from_extensions, may_download, overrides = std::move(overrides)](
             const std::string& name, UserPrompter& prompter,
             const std::stop_token& stop) -> Result<std::unique_ptr<Provider>> {
    if (!name.empty() && context.loaded.model_imposed)
      return fail("this machine's policy sets the model");
    if (overrides->thinking && context.loaded.thinking_imposed)
      return fail("this machine's policy sets the level of thinking");
    config::Settings settings = with_model(context.loaded.settings, name);
    if (overrides->thinking) settings.model.thinking = overrides->thinking;
    if (const auto& pinned = overrides->pinned) {
      settings.model = with_earlier_model(settings.model, pinned);
      if (settings.model.model.empty()) settings.model.model = pinned->model;
    }
    if (settings.model.provider == extensions::provider_name) {
      if (from_extensions == nullptr) return fail("this machine's policy forbids extensions");
      return from_extensions->connect(settings.model, context.secrets, stop);
    }
    ModelSelection choice = REIN_TRY(choose_provider(settings.model, context.secrets, stop));
    if (choice.endpoint) REIN_TRY(check_cost_cap(settings, *choice.endpoint));
    auto provider = REIN_TRY(
        choice.endpoint ? providers::connect(std::move(*choice.endpoint), prompter, stop)
                        : local::start(settings.model, {context.folders.cache, may_download},
                                       context.secrets, prompter, stop));
    const ModelInfo& info = provider->info();
    if (!choice.why.empty() || settings.model.model.empty())
      prompter.tell(Level::info,
                    fmt::format("using {} on {}{}", info.choice.model, info.choice.provider,
                                choice.why.empty() ? "" : fmt::format(" ({})", choice.why)));
    return provider;
  };
}

}  // namespace rein::session
