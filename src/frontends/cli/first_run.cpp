#include "frontends/cli/first_run.hpp"

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "config/saved_keys.hpp"
#include "config/saved_model.hpp"
#include "frontends/terminal/startup_dialogs.hpp"
#include "models/local/local_provider.hpp"
#include "models/local/servable_models.hpp"
#include "models/providers/discovery.hpp"
#include "session/provider_names.hpp"

namespace rein::cli {
namespace {

/// The name under which the key of a server at another address is saved.
constexpr const char* server_key_variable = "REIN_SERVER_KEY";

class ProgressPrinter final : public UserPrompter {
 public:
  explicit ProgressPrinter(term::Output& out) : out_(out) {}

  void tell(Level level, std::string message) override {
    const std::scoped_lock lock(mutex_);
    out_.report(message, level == Level::info ? term::Style::dim : term::Style::warning);
  }
  void progress(std::string label, std::uint64_t done, std::uint64_t total) override {
    const std::scoped_lock lock(mutex_);
    if (out_.can_redraw())
      out_.status(fmt::format("{}: {} of {}", label, format_size(done), format_size(total)));
  }
  std::optional<bool> confirm(std::string /*question*/, const std::stop_token& /*stop*/) override {
    return std::nullopt;
  }

 private:
  std::mutex mutex_;
  term::Output& out_;
};

/// Each step returns whether the answer is saved; false means that the user went back.
class ModelSetupDialog {
 public:
  ModelSetupDialog(const session::ProjectContext& context, term::Output& out, std::stop_token stop)
      : context_(context), out_(out), stop_(std::move(stop)) {}

  Result<> run() {
    while (true) {
      const std::vector<SetupChoice> all = options();
      std::vector<Item> items;
      items.reserve(all.size());
      for (const SetupChoice& one : all)
        items.push_back({std::to_string(items.size()), one.label, one.detail});
      const auto picked = REIN_TRY(terminal::pick_one("Set up a model", std::move(items), stop_));
      if (!picked) return cancelled();
      const Result<bool> saved = all.at(std::stoul(*picked)).choose();
      if (stop_.stop_requested() || (!saved && saved.error().cause == Cause::cancelled))
        return cancelled();
      if (saved && *saved) return {};
      if (!saved) out_.report(saved.error().text(), term::Style::warning);
    }
  }

 private:
  struct SetupChoice {
    std::string label;
    std::string detail;
    std::function<Result<bool>()> choose;
  };

  /// Looks for servers each time, since the user may have started one in the meantime.
  std::vector<SetupChoice> options() {
    std::vector<SetupChoice> all;
    for (const auto& server : providers::running_servers({}, context_.secrets, stop_))
      all.push_back({fmt::format("Use {}", server.endpoint.preset->name),
                     fmt::format("running at {}, with {}", server.endpoint.base.authority(),
                                 plural(server.models.size(), "model")),
                     [this, server] { return use_server(server.endpoint, server.models); }});
    for (const providers::Preset* preset : providers::services_with_keys(context_.secrets))
      all.push_back(
          {fmt::format("Use {}", preset->name),
           fmt::format("{} is set", providers::usual_key_variable(*preset, context_.secrets)),
           [this, preset] { return connect({.provider = std::string(preset->name)}); }});
    all.push_back({"Enter an API key", "Anthropic, OpenAI, Gemini, OpenRouter and more",
                   [this] { return enter_key(); }});
    all.push_back({"Download a model", "Asks the hub which ones this machine can run",
                   [this] { return download(); }});
    all.push_back({"Enter a server's address", "Any with OpenAI's API, or Ollama",
                   [this] { return enter_address(); }});
    all.push_back({"Decide at each start", "A running server, else a key, else a download",
                   [this]() -> Result<bool> {
                     REIN_TRY(config::save_automatic_model(context_.folders));
                     return true;
                   }});
    return all;
  }

  struct NewKey {
    std::string variable;
    std::string value;
  };

  Result<std::optional<std::string>> ask_for_key(std::string title) {
    auto key = REIN_TRY(terminal::ask_for_text(std::move(title), terminal::Echo::dots, stop_));
    if (key && !std::ranges::all_of(*key, [](char c) { return c > ' ' && c < 0x7F; }))
      return fail("That is not a key: it has a space or a character that is not ASCII",
                  "Copy it again.");
    return key;
  }

  Result<bool> enter_key() {
    std::vector<Item> services;
    for (const providers::Preset& preset : providers::presets()) {
      const bool is_openai = preset.api == providers::Api::responses;
      if (preset.hosted() && !preset.generic && preset.cloud == providers::Cloud::none)
        services.push_back({std::string(preset.name),
                            std::string(is_openai ? "openai" : preset.name),
                            std::string(preset.key_variable)});
    }
    const auto name = REIN_TRY(terminal::pick_one("Service", std::move(services), stop_));
    if (!name) return false;
    const std::string variable(providers::find_preset(*name)->key_variable);
    const auto key =
        REIN_TRY(ask_for_key(fmt::format("Paste the key. It is kept in {}.",
                                         os::shorten_home(config::keys_file(context_.folders)))));
    if (!key || key->empty()) return false;
    return connect({.provider = *name}, {variable, *key});
  }

  Result<bool> enter_address() {
    auto address = REIN_TRY(terminal::ask_for_text(
        "The server's address, such as http://127.0.0.1:8000/v1", terminal::Echo::text, stop_));
    if (!address || address->empty()) return false;
    if (!address->contains("://")) address->insert(0, "http://");
    if (const auto url = net::Url::parse(*address); url && !url->credentials.empty())
      return fail("An address with a password is not saved", "Give the key at the next question.");
    const auto key = REIN_TRY(ask_for_key("Its key, if it needs one"));
    if (!key) return false;
    if (key->empty()) return connect({.base_url = *address});
    return connect({.base_url = *address, .key_variable = server_key_variable},
                   {server_key_variable, *key});
  }

  /// Listing the models also shows that the address and the key work.
  Result<bool> connect(const config::ModelSettings& settings, const NewKey& key = {}) {
    secrets_ = context_.secrets;
    if (!key.value.empty()) secrets_.add(key.variable, key.value);
    const providers::Endpoint endpoint = REIN_TRY(providers::make_endpoint(settings, secrets_));
    out_.line(fmt::format("Asking {} for its models.", endpoint.base.authority()),
              term::Style::dim);
    net::HttpClient client;
    const auto models = REIN_TRY(providers::list_models(endpoint, client, stop_));
    if (models.empty()) return fail("That server has no model", "Load one, and try again.");
    return use_server(endpoint, models, key);
  }

  Result<bool> use_server(const providers::Endpoint& endpoint,
                          const std::vector<providers::ListedModel>& models,
                          const NewKey& key = {}) {
    std::vector<Item> items;
    for (const providers::ListedModel& model : models) {
      const bool usual = model.name == endpoint.model();
      const char* state = model.remote ? "in the cloud" : model.loaded ? "loaded" : "";
      items.push_back(
          {model.name, model.name, usual ? "rein's default" : state, usual || model.loaded});
    }
    const auto model = items.size() == 1 && !models.front().remote
                           ? items.front().key
                           : REIN_TRY(terminal::pick_one("Model", std::move(items), stop_));
    if (!model) return false;
    ModelChoice choice = endpoint.info.choice;
    choice.model = *model;
    // An address that the provider has anyway is left out, so that its variable keeps working.
    if (const auto usual = providers::make_endpoint({.provider = choice.provider}, secrets_);
        usual && usual->base.full() == endpoint.base.full())
      choice.base_url.clear();
    if (!key.value.empty()) REIN_TRY(config::save_key(context_.folders, key.variable, key.value));
    if (!key.value.empty() && !context_.secrets.get(key.variable).empty())
      out_.line(
          fmt::format("If {} is set in your shell, it comes before the saved key.", key.variable),
          term::Style::warning);
    return save(choice);
  }

  Result<bool> download() {
    const std::string& cache = context_.folders.cache;
    out_.line("Looking for models that this machine can run.", term::Style::dim);
    const auto models = REIN_TRY(local::servable_models(cache, context_.secrets, stop_));
    std::vector<Item> items;
    for (const local::LocalModel& model : models) {
      const bool has_it = local::is_downloaded(model, cache);
      items.push_back({model.name, model.name,
                       fmt::format("{}{}", has_it ? "downloaded" : format_size(model.size),
                                   model.is_gguf() ? "" : ", much weaker than the Qwen models"),
                       has_it});
    }
    const local::EngineChoice engines = local::engines_for(models.front(), cache);
    const auto engine = local::find_engine(engines, cache);
    out_.line(
        fmt::format("The model goes into {}{}.", os::shorten_home(cache),
                    engine && !engine->slow ? "" : ", with " + local::describe_install(engines)),
        term::Style::dim);
    const auto name = REIN_TRY(terminal::pick_one("Download", std::move(items), stop_));
    if (!name) return false;
    // Save the choice only once its server runs. The session then finds that server running.
    config::ModelSettings settings = context_.loaded.settings.model;
    settings.model = *name;
    ProgressPrinter printer(out_);
    REIN_TRY(local::start(settings, {cache, true}, context_.secrets, printer, stop_));
    return save({.provider = std::string(local::provider_name), .model = *name});
  }

  Result<bool> save(const ModelChoice& choice) {
    REIN_TRY(config::save_model(context_.folders, choice, session::provider_names()));
    out_.line(fmt::format("Saved {} on {} in {}.", choice.model, choice.provider,
                          os::shorten_home(context_.folders.agent_file())));
    return true;
  }

  const session::ProjectContext& context_;
  term::Output& out_;
  std::stop_token stop_;
  Secrets secrets_ = context_.secrets;  ///< Includes the key that is being tried.
};

}  // namespace

bool needs_model_setup(const session::PreparedSession& prepared) {
  const session::ProjectContext& context = prepared.project->context;
  const config::ModelSettings& model = context.loaded.settings.model;
  const bool decided =
      !(model.provider + model.model + model.base_url + model.key_variable).empty() ||
      model.key_command || !model.headers.empty() || prepared.storage.conversation.model ||
      prepared.options.download || !os::env("OPENAI_BASE_URL").empty() ||
      config::is_model_automatic(context.folders);
  // --no-session promises to store nothing.
  return !decided && !prepared.options.no_session;
}

Result<> set_up_model(const session::ProjectContext& context, term::Output& out,
                      const std::stop_token& stop) {
  return ModelSetupDialog(context, out, stop).run();
}

Result<> offer_model_setup(session::PreparedSession& prepared, term::Output& out,
                           const std::stop_token& stop) {
  if (!needs_model_setup(prepared)) return {};
  out.line("No model is set up yet. rein will remember your choice.");
  REIN_TRY(set_up_model(prepared.project->context, out, stop));
  return session::reload_settings(prepared);
}

}  // namespace rein::cli
