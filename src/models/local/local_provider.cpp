#include "models/local/local_provider.hpp"

#include <algorithm>
#include <filesystem>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "models/local/engine_choice.hpp"
#include "models/local/hugging_face.hpp"
#include "models/local/model_serving.hpp"
#include "models/local/ollama_modelfile.hpp"
#include "models/providers/http_provider.hpp"

namespace rein::local {
namespace {

bool names_gguf(std::string_view name) { return lower(name).ends_with(".gguf"); }

/// Returns the path of the GGUF file or safetensors folder. A model without a repository is the
/// user's own file.
std::string path_of(const LocalModel& model, const std::string& cache) {
  if (model.repository.empty()) return model.file;
  const std::string folder = fmt::format("{}/models/{}", cache, model.repository);
  return model.is_gguf() ? folder + "/" + model.file : folder;
}

bool is_needed(const LocalModel& model, const std::string& file) {
  if (model.is_gguf()) return file == model.file;
  return file.ends_with(".safetensors") || file == "config.json" ||
         file == "generation_config.json" || file == "tokenizer.json" ||
         file == "tokenizer_config.json" || file == "special_tokens_map.json";
}

/// Adds sampling defaults, which the user's values override. The repeat penalty is off, because
/// code repeats its identifiers.
config::ModelSettings with_defaults(config::ModelSettings settings, const InferenceEngine& engine) {
  settings.sampling.emplace("temperature", 0.2);
  settings.sampling.emplace("top_p", 0.9);
  settings.sampling.emplace("repeat_penalty", 1);
  if (!settings.thinking && !engine.gpu) settings.thinking = Thinking::off;
  settings.drop_credentials();
  return settings;
}

class LocalProvider final : public Provider {
 public:
  explicit LocalProvider(ServeRequest request) : request_(std::move(request)) {}

  /// Starts the server, unless it is running.
  Result<> connect(const std::stop_token& stop) {
    request_.stop = stop;
    Serving serving = REIN_TRY(request_.engine.kind == InferenceEngine::Kind::ollama
                                   ? serve_with_ollama(request_)
                                   : serve_with_llama_server(request_));
    providers::Endpoint endpoint = REIN_TRY(providers::make_endpoint(serving.settings, {}));
    endpoint.key = serving.server->key;
    client_ = REIN_TRY(providers::connect(std::move(endpoint), request_.prompter, stop));
    server_ = std::move(serving.server);
    info_ = client_->info();
    info_.choice = {.provider = std::string(provider_name), .model = request_.model.name};
    info_.hosted = false;
    return {};
  }

  [[nodiscard]] const ModelInfo& info() const override { return info_; }

  [[nodiscard]] std::unique_ptr<Provider> clone() const override {
    auto clone = std::make_unique<LocalProvider>(request_);
    clone->server_ = server_;
    clone->client_ = client_->clone();
    clone->info_ = info_;
    return clone;
  }

  void warm(const std::shared_ptr<const Preamble>& preamble, const std::stop_token& stop) override {
    client_->warm(preamble, stop);
  }

  ModelResult<Reply> generate(const ModelRequest& request, const DeltaSink& sink,
                              const std::stop_token& stop) override {
    if (const auto ready = server_->running() ? Result<>() : connect(stop); !ready)
      return std::unexpected(ModelError{.error = ready.error(), .down = !stop.stop_requested()});
    auto reply = client_->generate(request, sink, stop);
    if (reply || reply.error().error.cause != Cause::unreachable) return reply;
    return std::unexpected(ModelError{
        .error = {"the local server has ended: " +
                      excerpt(cut_start(server_->log_tail(), 400), 400),
                  "It may have run out of memory; try a smaller --model or `contextWindow` with "
                  "--continue."},
        .down = true});
  }

 private:
  ServeRequest request_;
  std::shared_ptr<ServerLease> server_;
  std::unique_ptr<Provider> client_;
  ModelInfo info_;
};

/// Downloads a model and its engine.
class Fetcher {
 public:
  Fetcher(const LocalOptions& options, ModelHub hub, UserPrompter& prompter,
          const std::stop_token& stop)
      : options_(options), hub_(std::move(hub)), prompter_(prompter), stop_(stop) {}

  /// Downloads the first of `picks` that the hub offers.
  Result<LocalModel> first_offered(const std::vector<LocalModel>& picks) {
    REIN_TRY(agree(picks.front()));
    Error absent;
    for (const LocalModel& model : picks) {
      const auto files = files_of(model);
      if (!files && files.error().cause != Cause::missing) return std::unexpected(files.error());
      if (!files) {
        absent = files.error();
        continue;
      }
      if (&model != &picks.front()) REIN_TRY(agree_to_fallback(picks.front(), model));
      REIN_TRY(download(model, *files));
      return model;
    }
    if (picks.size() == 1) return std::unexpected(absent);
    return fail(
        fmt::format("{} offers none of rein's models", hub_.host()),
        "Pass a GGUF file of your own with --model PATH.gguf, or name another hub in HF_ENDPOINT.");
  }

  /// Asks the user's consent to download what `model` still needs. If the user declines, an
  /// existing slow engine is accepted.
  Result<> agree(const LocalModel& model) {
    const EngineChoice choice = engines_for(model, options_.cache);
    const auto engine = find_engine(choice, options_.cache);
    const bool downloaded = is_downloaded(model, options_.cache);
    std::vector<std::string> wants;
    if (!downloaded)
      wants.push_back(fmt::format(
          "the model {}{} from {}", model.name,
          model.size > 0 ? fmt::format(" ({})", format_size(model.size)) : "", hub_.host()));
    if (!engine || engine->slow) wants.push_back(describe_install(choice));
    if (wants.empty()) return {};
    const std::string what = fmt::format("{} into {}", join(wants, " and "), options_.cache);
    const auto agreed =
        options_.may_download ? true : prompter_.confirm(fmt::format("Download {}?", what), stop_);
    if (stop_.stop_requested()) return cancelled();
    may_install_ = agreed == true;
    if (may_install_ || (downloaded && engine)) return {};
    return misuse(
        fmt::format("rein has no model to use, and may not download {}", what),
        "Pass --download to agree, start a model server such as Ollama, or set a key such as "
        "ANTHROPIC_API_KEY.");
  }

  /// Returns an engine for `model`. Installs one if there is no fast one and the user has agreed.
  Result<InferenceEngine> engine_for(const LocalModel& model) {
    const EngineChoice choice = engines_for(model, options_.cache);
    auto engine = find_engine(choice, options_.cache);
    if (!engine && !may_install_) REIN_TRY(agree(model));
    if (engine && (!engine->slow || !may_install_)) return *engine;
    may_install_ = false;
    return install(choice, options_.cache, prompter_, stop_);
  }

 private:
  Result<> agree_to_fallback(const LocalModel& wanted, const LocalModel& offered) {
    prompter_.tell(
        Level::warn,
        offered.is_gguf()
            ? fmt::format("{} does not offer {}; taking {} instead", hub_.host(), wanted.name,
                          offered.name)
            : fmt::format(
                  "{} offers none of the GGUF picks; falling back to {}, which is published as "
                  "safetensors and imported through Ollama. It is much weaker.",
                  hub_.host(), offered.name));
    return agree(offered);
  }

  Result<std::vector<HubFile>> files_of(const LocalModel& model) {
    auto files = REIN_TRY(hub_.files(model.repository, stop_));
    std::erase_if(files, [&](const HubFile& file) { return !is_needed(model, file.name); });
    if (std::ranges::any_of(files,
                            [](const HubFile& file) { return !file.name.ends_with(".json"); }))
      return files;
    return fail(fmt::format("{} on {} has no {}", model.repository, hub_.host(),
                            model.is_gguf() ? model.file : "weights"),
                "Check the name.", Cause::missing);
  }

  Result<> download(const LocalModel& model, const std::vector<HubFile>& files) {
    // Install the engine first, because gigabytes of weights are useless without it.
    REIN_TRY(engine_for(model));
    prompter_.tell(Level::info,
                   fmt::format("downloading {} from {}", model.repository, hub_.host()));
    const std::string path = path_of(model, options_.cache);
    for (const HubFile& file : files)
      REIN_TRY(hub_.download(file, model.is_gguf() ? path : fmt::format("{}/{}", path, file.name),
                             prompter_, stop_));
    return {};
  }

  const LocalOptions& options_;
  ModelHub hub_;
  UserPrompter& prompter_;
  const std::stop_token& stop_;
  bool may_install_ = false;
};

std::optional<LocalModel> downloaded_model(const std::string& cache) {
  std::vector<LocalModel> models = catalog();
  const os::SystemResources machine = os::this_machine();
  std::ranges::stable_partition(models,
                                [&](const LocalModel& model) { return model.fits(machine); });
  const auto found = std::ranges::find_if(
      models, [&](const LocalModel& model) { return is_downloaded(model, cache); });
  return found == models.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

EngineChoice engines_for(const LocalModel& model, const std::string& cache) {
  if (!model.is_gguf()) return {.llama_server = false};
  // Ollama can run every catalog model. For other models, that depends on the file's chat template.
  const bool listed = std::ranges::count(catalog(), model.name, &LocalModel::name) > 0;
  return {.ollama = listed || !is_downloaded(model, cache) ||
                    modelfile_for_gguf(path_of(model, cache)).has_value()};
}

Result<std::vector<LocalModel>> candidates(const std::string& name, const std::string& cache) {
  if (name.empty()) {
    if (auto ready = downloaded_model(cache)) return std::vector{std::move(*ready)};
    return picks_for(os::this_machine());
  }
  std::error_code ignored;
  const std::string path = std::filesystem::absolute(os::expand_home(name), ignored);
  if (names_gguf(name) && os::exists(path))
    return std::vector{LocalModel{.name = path, .file = path}};
  auto named = model_named(name);
  if (named) return std::vector{std::move(*named)};
  if (names_gguf(name)) named.error().message = fmt::format("there is no file {}", path);
  return std::unexpected(named.error());
}

bool is_local_model(std::string_view name) {
  return names_gguf(name) || model_named(name).has_value();
}

bool is_downloaded(const LocalModel& model, const std::string& cache) {
  const std::string path = path_of(model, cache);
  return model.is_gguf() ? os::exists(path) : is_imported(path);
}

Result<std::unique_ptr<Provider>> start(const config::ModelSettings& settings,
                                        const LocalOptions& options, const Secrets& secrets,
                                        UserPrompter& prompter, const std::stop_token& stop) {
  const std::vector<LocalModel> picks = REIN_TRY(candidates(settings.model, options.cache));
  Fetcher fetcher(options, REIN_TRY(ModelHub::from_environment(secrets)), prompter, stop);
  LocalModel model = picks.front();
  if (is_downloaded(model, options.cache))
    REIN_TRY(fetcher.agree(model));
  else
    model = REIN_TRY(fetcher.first_offered(picks));
  const InferenceEngine engine = REIN_TRY(fetcher.engine_for(model));
  if (engine.slow)
    prompter.tell(Level::warn,
                  fmt::format("{} was built without AVX2, which this processor has, so it is about "
                              "ten times slower than it need be. Pass --download to let rein look "
                              "for a faster server, or put one on PATH.",
                              engine.program));

  prompter.tell(Level::info, fmt::format("serving {} with {}", model.name, engine.name()));
  ServeRequest request{
      engine,  model, path_of(model, options.cache), options.cache, with_defaults(settings, engine),
      prompter};
  request.settings.model = model.name;
  auto provider = std::make_unique<LocalProvider>(std::move(request));
  REIN_TRY(provider->connect(stop));
  return provider;
}

}  // namespace rein::local
