#include "base/text.hpp"
#include "models/local/local_provider.hpp"
#include "models/providers/discovery.hpp"
#include "session/model_choice.hpp"

namespace rein::session {
namespace {

void add(std::vector<ModelListing>& offers, const providers::Endpoint& endpoint,
         const std::vector<providers::ListedModel>& models) {
  for (const providers::ListedModel& model : models)
    offers.push_back(
        {std::string(endpoint.preset->name), model.name, model.window,
         fmt::format("{} at {}", model.loaded ? "loaded" : "served", endpoint.base.shown())});
}

void add_local(std::vector<ModelListing>& offers, const std::string& cache) {
  const os::SystemResources machine = os::this_machine();
  const std::string chosen = local::candidates("", cache).value().front().name;
  for (const local::LocalModel& model : local::catalog()) {
    std::string state = local::is_downloaded(model, cache)
                            ? "downloaded"
                            : format_size(model.size) + " to download";
    if (!model.fits(machine))
      state +=
          machine.memory < model.least_memory ? ", needs more memory" : ", slow on so few cores";
    if (model.name == chosen) state += ", the default";
    offers.push_back(
        {std::string(local::provider_name), model.name, model.window, std::move(state)});
  }
}

}  // namespace

Result<std::vector<ModelListing>> list_models(const ProjectContext& context,
                                              const std::stop_token& stop) {
  const config::ModelSettings& settings = context.loaded.settings.model;
  if (settings.provider == extensions::provider_name)
    return misuse("only a running extension can list its models", "Type /model in a session.");
  std::vector<ModelListing> offers;
  if (names_server(settings)) {
    const providers::Endpoint endpoint =
        REIN_TRY(providers::make_endpoint(settings, context.secrets));
    net::HttpClient client;
    add(offers, endpoint, REIN_TRY(providers::list_models(endpoint, client, stop)));
    return offers;
  }
  if (settings.provider.empty()) {
    for (const auto& server : providers::running_servers(settings, context.secrets, stop))
      add(offers, server.endpoint, server.models);
    for (const providers::Preset* preset : providers::services_with_keys(context.secrets))
      offers.push_back(
          {std::string(preset->name), std::string(preset->default_model), 0,
           fmt::format("{} is set; --provider {} lists more",
                       providers::usual_key_variable(*preset, context.secrets), preset->name)});
  }
  add_local(offers, context.folders.cache);
  return offers;
}

}  // namespace rein::session
