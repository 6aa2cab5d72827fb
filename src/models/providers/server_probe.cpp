#include "models/providers/server_probe.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "models/providers/clouds/cloud_models.hpp"
#include "models/providers/credentials.hpp"
#include "models/providers/hosted_models.hpp"
#include "models/providers/server_errors.hpp"
#include "models/providers/service_request.hpp"

namespace rein::providers {
namespace {

using namespace std::chrono_literals;
using json::View;

/// Ollama allocates the whole window up front, so a trained window of 256k would not fit a laptop.
constexpr std::size_t ollama_window = 16'384;
constexpr std::size_t ollama_v1_window = 4096;
constexpr std::size_t unknown_window = 32'768;
constexpr std::size_t unknown_hosted_window = 128'000;

class ServerProbe {
 public:
  ServerProbe(const Endpoint& endpoint, net::HttpClient& client, const std::stop_token& stop,
              Duration timeout)
      : endpoint_(endpoint), client_(client), stop_(stop), timeout_(timeout) {}

  /// Called when the server is still loading its model. If set, the probe also waits longer.
  std::function<void()> on_loading;

  /// The address above /v1, where servers keep their own routes.
  [[nodiscard]] net::Url root() const { return endpoint_.base.without("/v1"); }

  Result<json::Value> ask(const net::Url& url, std::optional<std::string_view> body = {}) {
    const Deadline give_up_at =
        after(on_loading ? endpoint_.settings.first_token_timeout.value_or(10min) : 30s);
    while (true) {
      auto response = fetch_from(endpoint_, client_, {.url = url, .json = body}, timeout_, stop_);
      if (!response) {
        if (response.error().hint.empty()) response.error().hint = endpoint_.unreachable_hint();
        return std::unexpected(response.error());
      }
      if (response->head.ok()) return json::parse(response->body);
      // llama-server listens before its model is loaded, and polling is the only way to wait for
      // it.
      const bool loading = response->head.status == 503 && response->body.contains("Loading model");
      if (!loading || Clock::now() > give_up_at)
        return std::unexpected(http_failure(endpoint_, response->head, response->body).error);
      if (on_loading && !std::exchange(told_loading_, true)) on_loading();
      if (!sleep_for(200ms, stop_)) return cancelled();
    }
  }

  /// Like `ask`, but returns JSON null if the server has no such route.
  Result<json::Value> ask_if_known(const net::Url& url, std::optional<std::string_view> body = {}) {
    auto answer = ask(url, body);
    if (answer) return answer;
    const Cause cause = answer.error().cause;
    if (cause == Cause::unreachable || cause == Cause::cancelled) return answer;
    return nullptr;
  }

  [[nodiscard]] AskService asker() {
    return [this](const net::Url& url) { return ask(url); };
  }

  Result<std::vector<ListedModel>> models() {
    if (endpoint_.preset->cloud != Cloud::none) return list_cloud_models(endpoint_, asker());
    if (endpoint_.preset->api == Api::ollama) return ollama_models();
    json::Value listing;
    if (const std::string_view route = endpoint_.preset->models_route; !route.empty())
      listing = REIN_TRY(ask_if_known(root() / route));
    const bool anthropic = endpoint_.preset->api == Api::anthropic;
    net::Url url = endpoint_.base / (anthropic ? "/v1/models" : "/models");
    // The default limit is 20.
    if (anthropic) url.query += url.query.empty() ? "?limit=1000" : "&limit=1000";
    if (!View(listing)["data"]) listing = REIN_TRY(ask(url));
    std::vector<ListedModel> found;
    for (const View model : View(listing)["data"].items()) {
      ListedModel listed{.name = model["id"].string(),
                         .window = window_in(model),
                         .loaded = model["state"].text() == "loaded" ||
                                   model["status"]["value"].text() == "loaded"};
      if (const std::string_view prefix = endpoint_.preset->listed_prefix;
          listed.name.starts_with(prefix))
        listed.name.erase(0, prefix.size());
      if (can_chat(listed.name)) found.push_back(std::move(listed));
    }
    return found;
  }

  /// The models that Ollama holds in memory, with the windows they were loaded with.
  Result<std::vector<ListedModel>> ollama_loaded() {
    const json::Value running = REIN_TRY(ask_if_known(root() / "/api/ps"));
    std::vector<ListedModel> found;
    for (const View model : View(running)["models"].items())
      found.push_back({model["name"].string(), model["context_length"].count(), true});
    return found;
  }

  Result<json::Value> ollama_show(const std::string& model) {
    return ask_if_known(root() / "/api/show", json::dump(json::Object{{"model", model}}));
  }

 private:
  static bool can_chat(const std::string& name) {
    return !name.empty() &&
           !RE2::PartialMatch(name, R"((?i)embed|rerank|whisper|\btts\b|dall-e|moderation)");
  }

  /// Returns the context window in use, which is not llama-server's `n_ctx_train` or LM Studio's
  /// maximum.
  static std::size_t window_in(View model) {
    for (const View field :
         {model["loaded_context_length"], model["meta"]["n_ctx"], model["max_model_len"],
          model["context_length"], model["context_window"], model["max_input_tokens"]})
      if (field.count() > 0) return field.count();
    return model["state"] ? 0 : model["max_context_length"].count();
  }

  Result<std::vector<ListedModel>> ollama_models() {
    const json::Value tags = REIN_TRY(ask(root() / "/api/tags"));
    const auto loaded = REIN_TRY(ollama_loaded());
    std::vector<ListedModel> found;
    for (const View model : View(tags)["models"].items()) {
      const std::string name = model["name"].string();
      const auto running = std::ranges::find(loaded, name, &ListedModel::name);
      if (can_chat(name) && !model["details"]["family"].text().contains("bert"))
        found.push_back(
            running != loaded.end()
                ? *running
                : ListedModel{.name = name, .remote = !model["remote_host"].text().empty()});
    }
    return found;
  }

  const Endpoint& endpoint_;
  net::HttpClient& client_;
  const std::stop_token& stop_;
  Duration timeout_;
  bool told_loading_ = false;
};

std::size_t window_of(const std::vector<ListedModel>& models, const std::string& name) {
  const auto found =
      std::ranges::find_if(models, [&](const ListedModel& model) { return model.is(name); });
  return found == models.end() ? 0 : found->window;
}

bool has_capability(View shown, std::string_view name) {
  // Ollama before 0.6.4 lists no capabilities, so assume all of them.
  const View all = shown["capabilities"];
  return !all || std::ranges::count(all.items(), name, [](View item) { return item.text(); }) > 0;
}

/// Prefers a model that can call tools, then one that is loaded.
Result<> choose_model(Endpoint& endpoint, ServerProbe& server) {
  auto models = REIN_TRY(server.models());
  std::erase_if(models, [](const ListedModel& model) { return model.remote; });
  const bool ollama = endpoint.preset->api == Api::ollama;
  if (models.empty())
    return fail(fmt::format("{} lists no model", endpoint.base.shown()),
                ollama ? "Get one with `ollama pull qwen3.5:4b`."
                       : "Load one there, or name it with --model.",
                Cause::missing);
  std::ranges::stable_partition(models, &ListedModel::loaded);
  endpoint.info.choice.model = models.front().name;
  if (!ollama) return {};
  for (const ListedModel& model : models) {
    if (!has_capability(REIN_TRY(server.ollama_show(model.name)), "tools")) continue;
    endpoint.info.choice.model = model.name;
    break;
  }
  return {};
}

Result<> describe_ollama(Endpoint& endpoint, ServerProbe& server) {
  const json::Value answer = REIN_TRY(server.ollama_show(endpoint.model()));
  const View shown(answer);
  ModelInfo& info = endpoint.info;
  info.tools = has_capability(shown, "tools");
  info.vision = has_capability(shown, "vision");
  info.schema_and_tools = static_cast<bool>(shown["modelfile"]);
  endpoint.can_think = has_capability(shown, "thinking");
  info.hosted = info.hosted || !shown["remote_host"].text().empty();
  info.parameters = shown["model_info"]["general.parameter_count"].count();
  // Prefill needs a template that knows which message is last. Other templates close every message.
  const std::string_view form = shown["template"].text();
  info.prefill = !info.hosted &&
                 (form.contains("$last") || shown["modelfile"].text().contains("\nRENDERER qwen"));
  if (const json::Value* chosen = endpoint.settings.sampling.if_contains("num_ctx");
      chosen != nullptr && info.window == 0)
    info.window = View(*chosen).count();
  if (info.window == 0) {
    // Requesting a different window from the loaded one would reload the model.
    const std::size_t loaded = window_of(REIN_TRY(server.ollama_loaded()), endpoint.model());
    info.loaded = loaded > 0;
    info.window = std::max(ollama_window, loaded);
    for (const std::string_view line : split_lines(shown["parameters"].text()))
      if (line.starts_with("num_ctx "))
        info.window = static_cast<std::size_t>(
            std::max<std::int64_t>(parse_integer(trim(line.substr(8))).value_or(0), 512));
  }
  // Ollama would lower a larger window to the trained one without saying so.
  for (const auto& [key, value] : shown["model_info"].members())
    if (key.ends_with(".context_length") && View(value).count() > 0)
      info.window = std::min(info.window, View(value).count());
  return {};
}

/// Caps the window at the table's, beyond which the listed price would be too low.
void take_limits(Endpoint& endpoint, std::size_t window, std::size_t max_output) {
  const auto known = endpoint.known_model();
  endpoint.info.window = known ? std::min(window, known->window) : window;
  endpoint.max_output = max_output;
}

/// Gemini tells a model's limits only through its own API, above the chat-completions routes.
Result<> describe_gemini(Endpoint& endpoint, ServerProbe& server) {
  const json::Value answer = REIN_TRY(server.ask_if_known(
      endpoint.base.without("/openai") / "/models/" / net::escape(endpoint.model())));
  take_limits(endpoint, View(answer)["inputTokenLimit"].count(),
              View(answer)["outputTokenLimit"].count());
  return {};
}

Result<> describe_anthropic(Endpoint& endpoint, ServerProbe& server) {
  const json::Value answer =
      REIN_TRY(server.ask_if_known(endpoint.base / "/v1/models/" / net::escape(endpoint.model())));
  const View model(answer);
  take_limits(endpoint, model["max_input_tokens"].count(), model["max_tokens"].count());
  endpoint.adaptive_thinking =
      model["capabilities"]["thinking"]["types"]["adaptive"]["supported"].boolean();
  return {};
}

/// Returns whether the server is a llama-server.
Result<bool> describe_llama_server(Endpoint& endpoint, ServerProbe& server) {
  net::Url url = server.root() / "/props";
  json::Value answer = REIN_TRY(server.ask_if_known(url));
  if (View(answer)["role"].text() == "router") {
    url.query = "?model=" + net::escape(endpoint.model());
    answer = REIN_TRY(server.ask_if_known(url));
  }
  const View props(answer);
  ModelInfo& info = endpoint.info;
  const std::size_t window = props["default_generation_settings"]["n_ctx"].count();
  if (info.window == 0) info.window = window;
  info.vision = props["modalities"]["vision"].boolean().value_or(true);
  const View template_can = props["chat_template_caps"];
  info.shows_calls = template_can["supports_tools"].boolean() != false &&
                     template_can["supports_tool_calls"].boolean() != false;
  info.schema_and_tools = info.prefill = window > 0;
  if (window == 0) return false;
  const json::Value listing = REIN_TRY(server.ask_if_known(server.root() / "/v1/models"));
  const json::Array& served = View(listing)["data"].items();
  for (const View model : served)
    if (served.size() == 1 || model["id"].text() == endpoint.model())
      info.parameters = model["meta"]["n_params"].count();
  return true;
}

Result<> describe_other(Endpoint& endpoint, ServerProbe& server, UserPrompter& prompter) {
  if (endpoint.preset->name == "gemini" && endpoint.base.path.ends_with("/openai"))
    return describe_gemini(endpoint, server);
  if (!endpoint.official() && REIN_TRY(describe_llama_server(endpoint, server))) return {};
  if (endpoint.official() && !endpoint.preset->lists_windows) return {};
  const auto models = server.models();
  if (!models &&
      (models.error().cause == Cause::unreachable || models.error().cause == Cause::cancelled))
    return std::unexpected(models.error());
  if (models) endpoint.info.window = window_of(*models, endpoint.model());
  if (endpoint.info.window > 0 || !models || endpoint.official()) return {};

  // Ollama's /v1 cannot set the window, and drops what does not fit without an error.
  const json::Value shown = REIN_TRY(server.ollama_show(endpoint.model()));
  if (!View(shown)["modelfile"]) return {};
  const std::size_t loaded = window_of(REIN_TRY(server.ollama_loaded()), endpoint.model());
  endpoint.info.window = loaded > 0 ? loaded : ollama_v1_window;
  prompter.tell(Level::warn, fmt::format("this is Ollama's /v1, with a window of {} tokens. Use "
                                         "--provider ollama to get a larger one.",
                                         endpoint.info.window));
  return {};
}

void assume_window(Endpoint& endpoint, UserPrompter& prompter) {
  if (const auto known = endpoint.known_model()) {
    endpoint.info.window = known->window;
    return;
  }
  endpoint.info.window = endpoint.official() ? unknown_hosted_window : unknown_window;
  prompter.tell(Level::info, fmt::format("the server does not tell its window; assuming {} tokens "
                                         "(set `contextWindow` to change that)",
                                         endpoint.info.window));
}

}  // namespace

Result<std::vector<ListedModel>> list_models(const Endpoint& endpoint, net::HttpClient& client,
                                             const std::stop_token& stop, Duration timeout) {
  return ServerProbe(endpoint, client, stop, timeout).models();
}

Result<> complete(Endpoint& endpoint, net::HttpClient& client, UserPrompter& prompter,
                  const std::stop_token& stop) {
  const Duration timeout =
      std::min<Duration>(10s, endpoint.settings.first_token_timeout.value_or(10s));
  ServerProbe server(endpoint, client, stop, timeout);
  server.on_loading = [&] {
    prompter.tell(Level::info, "waiting for the server to load its model");
  };
  if (endpoint.credentials) REIN_TRY(endpoint.credentials->get(stop));
  const bool at_cloud = endpoint.preset->cloud != Cloud::none;
  if (at_cloud) REIN_TRY(describe_cloud_model(endpoint, server.asker()));
  if (endpoint.model().empty()) REIN_TRY(choose_model(endpoint, server));
  endpoint.info.hosted = at_cloud || endpoint.official() || is_hosted_only(endpoint.model());
  // A configured window saves the request to a hosted service. The Anthropic dialect then infers
  // the kind of thinking from the model's name, and the reply's limit from the window.
  const Api api = endpoint.preset->api;
  if (api == Api::ollama)
    REIN_TRY(describe_ollama(endpoint, server));
  else if (endpoint.info.window == 0 && !at_cloud)
    REIN_TRY(api == Api::anthropic ? describe_anthropic(endpoint, server)
                                   : describe_other(endpoint, server, prompter));
  else if (endpoint.preset->has_props)
    REIN_TRY(describe_llama_server(endpoint, server));
  if (endpoint.info.window == 0) assume_window(endpoint, prompter);
  if (const auto known = endpoint.known_model(); known && endpoint.max_output == 0)
    endpoint.max_output = known->max_output;
  if (at_cloud) endpoint.use_listed_price();
  endpoint.info.fallback = endpoint.settings.fallback.value_or(std::vector<std::string>());
  if (const auto timeout = endpoint.settings.retry_timeout) endpoint.info.retry_timeout = *timeout;
  // A prefilled reply leaves no room for the thinking that the user asked for.
  if (endpoint.settings.thinking > Thinking::off) endpoint.info.prefill = false;
  return {};
}

}  // namespace rein::providers
