#include "app/model_choice.hpp"
#include "app/subcommands.hpp"
#include "app/table.hpp"
#include "base/text.hpp"
#include "local/provider.hpp"
#include "local/server.hpp"
#include "providers/discovery.hpp"

namespace rein::app {
namespace {

void add(std::vector<Offer>& offers, const providers::Endpoint& endpoint,
         const std::vector<providers::ListedModel>& models) {
  for (const providers::ListedModel& model : models)
    offers.push_back(
        {std::string(endpoint.preset->name), model.name, model.window,
         fmt::format("{} at {}", model.loaded ? "loaded" : "served", endpoint.base.shown())});
}

void add_local(std::vector<Offer>& offers, const std::string& cache) {
  const os::Machine machine = os::this_machine();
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

Result<ExitCode> unload(const Invocation& invocation, Terminal& terminal) {
  if (invocation.words != std::vector<std::string>{"unload"})
    return misuse(fmt::format("unexpected `{}`", invocation.words.back()),
                  "See `rein models --help`.");
  const std::vector<std::string> models =
      local::unload_all(config::Folders::from_environment().cache);
  if (invocation.json)
    terminal.out.data(json::dump(json::Object{{"unloaded", json::strings(models)}}) + '\n');
  else
    terminal.out.line(models.empty() ? "No model is loaded."
                                     : fmt::format("Unloaded {}.", join(models, ", ")));
  return ExitCode::finished;
}

}  // namespace

Result<std::vector<Offer>> offers_of(const Context& context, const std::stop_token& stop) {
  const config::ModelSettings& settings = context.loaded.settings.model;
  std::vector<Offer> offers;
  if (names_server(settings)) {
    const providers::Endpoint endpoint =
        REIN_TRY(providers::make_endpoint(settings, context.secrets));
    net::Client client;
    add(offers, endpoint, REIN_TRY(providers::list_models(endpoint, client, stop)));
    return offers;
  }
  if (settings.provider.empty()) {
    for (const auto& server : providers::running_servers(settings, context.secrets, stop))
      add(offers, server.endpoint, server.models);
    for (const providers::Preset* preset : providers::services_with_keys(context.secrets))
      offers.push_back(
          {std::string(preset->name), std::string(preset->default_model), 0,
           fmt::format("{} is set; --provider {} lists more", preset->key_variable, preset->name)});
  }
  add_local(offers, context.folders.cache);
  return offers;
}

Result<ExitCode> run_models(const Invocation& invocation, Terminal& terminal) {
  if (!invocation.words.empty()) return unload(invocation, terminal);
  const Context context = REIN_TRY(load_context(invocation, REIN_TRY(working_folder(invocation))));
  for (const std::string& warning : context.loaded.warnings)
    terminal.err.line("rein: " + warning, term::Style::warning);
  auto offers = offers_of(context, {});
  if (!offers)
    return fail(context.secrets.redact(offers.error().message), offers.error().hint,
                offers.error().cause);
  json::Array items;
  Rows rows{{"PROVIDER", "MODEL", "WINDOW", "STATE"}};
  for (const Offer& offer : *offers) {
    json::Object item{{"provider", offer.provider}, {"model", offer.model}, {"state", offer.state}};
    if (offer.window > 0) item["context_window"] = offer.window;
    items.emplace_back(std::move(item));
    rows.push_back({offer.provider, offer.model,
                    offer.window > 0 ? std::to_string(offer.window) : "-", offer.state});
  }
  if (invocation.json)
    terminal.out.data(json::dump(items) + '\n');
  else
    print_table(terminal.out, std::move(rows));
  return ExitCode::finished;
}

}  // namespace rein::app
