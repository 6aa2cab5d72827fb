#include "models/providers/endpoint.hpp"

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "models/providers/hosted_models.hpp"

namespace rein::providers {
namespace {

/// OLLAMA_HOST may lack the scheme, the host or the port.
std::string complete_ollama_host(std::string host) {
  if (host.contains("://")) return host;
  if (host.starts_with(':')) host.insert(0, "127.0.0.1");
  return "http://" + host + (host.contains(':') && !host.ends_with(']') ? "" : ":11434");
}

Result<net::Url> base_url(const config::ModelSettings& settings, const Preset& preset) {
  std::string text = settings.base_url;
  if (text.empty() && !preset.url_variable.empty()) {
    text = trim(os::env(preset.url_variable));
    if (!text.empty() && preset.api == Api::ollama) text = complete_ollama_host(text);
  }
  const auto url = net::Url::parse(text.empty() ? preset.base_url : text);
  if (!url)
    return misuse(fmt::format("{} is not an http or https address",
                              settings.base_url.empty() ? preset.url_variable : "the base URL"),
                  fmt::format("It should look like {}.", preset.base_url));
  if (preset.api == Api::anthropic) return url->without("/messages").without("/v1");
  if (preset.api == Api::ollama) return url->without("/v1").without("/api");
  // Users paste either a server's bare address or the address of one route.
  if (url->path.empty()) return *url / preset.bare_path;
  return url->without("/chat/completions").without("/responses");
}

/// Returns the address to store in a session file, without any part that may be an API key.
std::string storable(const net::Url& url) {
  return url.shown() +
         (url.query.starts_with("?api-version=") ? url.query.substr(0, url.query.find('&')) : "");
}

bool same_origin(const net::Url& url, std::string_view text) {
  const auto other = net::Url::parse(text);
  return other && other->secure == url.secure && other->host == url.host && other->port == url.port;
}

/// Whether the preset's API key may be sent to `base`. A self-hosted server's key goes to any
/// address. A service's key goes only to that service, or to the address in its URL variable.
bool may_have_key(const net::Url& base, const Preset& preset) {
  if (!preset.hosted() && preset.api != Api::ollama) return true;
  const auto own = base_url({}, preset);
  return same_origin(base, preset.base_url) || (own && same_origin(base, own->shown())) ||
         (preset.api == Api::ollama && same_origin(base, "https://ollama.com"));
}

std::string_view provider_for(const config::ModelSettings& settings) {
  if (!settings.provider.empty()) return settings.provider;
  const auto url = net::Url::parse(settings.base_url);
  for (const Preset& preset : presets()) {
    const auto own = net::Url::parse(preset.base_url);
    if (url && own && preset.hosted() && url->host == own->host) return preset.name;
  }
  return url && url->port == 11434 && url->path.empty() ? "ollama" : "openai";
}

}  // namespace

bool Endpoint::official() const {
  const auto own = net::Url::parse(preset->base_url);
  return preset->hosted() && own && own->host == base.host;
}

json::Object Endpoint::sampling(const Preamble& preamble) const {
  json::Object all = settings.sampling;
  if (preamble.temperature && !info.hosted) all["temperature"] = *preamble.temperature;
  return all;
}

std::optional<Thinking> Endpoint::thinking(const Preamble& preamble) const {
  if (!preamble.no_thinking && !settings.thinking) return std::nullopt;
  const Thinking wanted = preamble.no_thinking ? Thinking::off : *settings.thinking;
  const Thinking last = wanted == Thinking::off ? Thinking::low : Thinking::high;
  for (const Thinking level : {wanted, std::clamp(wanted, Thinking::low, Thinking::high), last})
    if (!refused_levels.contains(level)) return level;
  return std::nullopt;
}

std::string reasoning_key(const AssistantMessage& message) {
  return fingerprint(json::dump(message.native));
}

std::vector<std::string> Endpoint::headers() const {
  const bool anthropic = preset->api == Api::anthropic;
  std::vector<std::string> all;
  if (anthropic) all.emplace_back("anthropic-version: 2023-06-01");
  if (!key.empty()) all.push_back((anthropic ? "x-api-key: " : "Authorization: Bearer ") + key);
  return all;
}

std::string Endpoint::unreachable_hint() const {
  if (official()) return "Check the network and any proxy settings.";
  return fmt::format("{}, or correct --base-url.",
                     preset->hosted() ? "Start the server" : preset->start_hint);
}

Result<Endpoint> make_endpoint(const config::ModelSettings& settings, const Secrets& secrets) {
  const Preset* preset = find_preset(provider_for(settings));
  if (preset == nullptr) return misuse(fmt::format("unknown provider `{}`", settings.provider));
  const net::Url base = REIN_TRY(base_url(settings, *preset));
  Endpoint endpoint{.preset = preset, .settings = settings, .base = base};

  const bool named = !settings.key_variable.empty();
  const std::string variable = named ? settings.key_variable : std::string(preset->key_variable);
  endpoint.key = secrets.get(variable);
  endpoint.takes_usual_key = may_have_key(base, *preset);
  if (!named && !endpoint.takes_usual_key)
    endpoint.key.clear();
  else if (endpoint.key.empty() && (named || endpoint.official()))
    return misuse(
        fmt::format("{} is not set", variable),
        fmt::format("Export your {} key in it, or choose another --provider.", preset->name));

  endpoint.info = {.choice = {.provider = std::string(preset->name),
                              .model = settings.model,
                              .base_url = endpoint.official() ? "" : storable(base),
                              .key_variable = settings.key_variable},
                   .window = settings.context_window.value_or(0),
                   .on_this_machine = base.is_loopback(),
                   .nearby = base.is_nearby()};
  const bool has_default = endpoint.official() || (preset->hosted() && !preset->generic);
  if (settings.model.empty() && has_default) endpoint.info.choice.model = preset->default_model;
  if (const HostedModel* known = find_hosted_model(endpoint.model()); known != nullptr) {
    const bool open_weights_elsewhere = has_open_weights(*known) && known->provider != preset->name;
    if (!settings.price && preset->hosted() && !open_weights_elsewhere)
      endpoint.settings.price = known->price;
  }
  return endpoint;
}

}  // namespace rein::providers
