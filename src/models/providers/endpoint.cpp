#include "models/providers/endpoint.hpp"

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"
#include "config/model_access.hpp"
#include "models/providers/clouds/clouds.hpp"
#include "models/providers/credentials.hpp"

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

Result<> locate_server(Endpoint& endpoint) {
  endpoint.base = REIN_TRY(base_url(endpoint.settings, *endpoint.preset));
  endpoint.takes_usual_key = may_have_key(endpoint.base, *endpoint.preset);
  if (!endpoint.official()) endpoint.info.choice.base_url = storable(endpoint.base);
  return {};
}

/// A cloud's credentials follow the same rule as a service's key in `may_have_key`.
Result<> locate_at_cloud(Endpoint& endpoint) {
  const Preset& preset = *endpoint.preset;
  const std::string_view variable =
      preset.cloud == Cloud::bedrock && !trim(os::env("ANTHROPIC_BEDROCK_BASE_URL")).empty()
          ? "ANTHROPIC_BEDROCK_BASE_URL"
          : preset.url_variable;
  const std::string from_variable(trim(os::env(variable)));
  const std::string& text =
      endpoint.settings.base_url.empty() ? from_variable : endpoint.settings.base_url;
  const auto given = net::Url::parse(text);
  if (!given && !text.empty())
    return misuse(fmt::format("{} is not an http or https address", variable),
                  fmt::format("It should look like {}.", preset.base_url));
  const auto locate = preset.cloud == Cloud::bedrock  ? locate_bedrock
                      : preset.cloud == Cloud::vertex ? locate_vertex
                                                      : locate_azure;
  REIN_TRY(locate(endpoint, given));
  endpoint.takes_usual_key = endpoint.official() || same_origin(endpoint.base, from_variable);
  if (given) endpoint.info.choice.base_url = storable(*given);
  return {};
}

Result<> add_custom_headers(Endpoint& endpoint, const Secrets& secrets) {
  config::RequestHeaders& headers = endpoint.custom_headers;
  if (endpoint.preset->api == Api::anthropic && endpoint.takes_usual_key) {
    const std::string lines = secrets.get(anthropic_headers_variable);
    for (const std::string_view line : split_lines(lines))
      if (const auto colon = line.find(':'); colon != std::string_view::npos)
        headers[lower(trim(line.substr(0, colon)))] = trim(line.substr(colon + 1));
    if (!headers.empty()) config::hide_keys_in(headers);
    // A key in that variable is for Anthropic or a gateway, and never for a cloud itself.
    if (endpoint.place.own_address)
      std::erase_if(headers, [](const auto& header) {
        config::McpServer alone;
        alone.headers.insert(header);
        return std::ranges::count(config::keys_in(alone), header.second) > 0;
      });
  }
  const auto own = REIN_TRY(config::filled_in(endpoint.settings.headers, secrets));
  for (const auto& [name, value] : own) headers[name] = value;
  return {};
}

Result<> choose_credentials(Endpoint& endpoint, const Secrets& secrets) {
  const Preset& preset = *endpoint.preset;
  const config::ModelSettings& settings = endpoint.settings;
  const bool named = !settings.key_variable.empty();
  if (settings.key_command) {
    if (named) return misuse("both `apiKeyEnv` and `apiKeyCommand` are set", "Remove one of them.");
    endpoint.credentials = key_command_source(*settings.key_command);
    return {};
  }
  endpoint.key_variable =
      named ? settings.key_variable : std::string(usual_key_variable(preset, secrets));
  if (!named && !endpoint.takes_usual_key) return {};
  endpoint.key = secrets.get(endpoint.key_variable);
  if (!endpoint.key.empty()) return {};

  const config::RequestHeaders& headers = endpoint.custom_headers;
  if (!named && (headers.contains("authorization") || headers.contains("api-key") ||
                 (headers.contains("x-api-key") && preset.cloud == Cloud::none)))
    return {};
  if (!named && preset.cloud != Cloud::none) {
    endpoint.credentials =
        REIN_TRY(preset.cloud == Cloud::bedrock  ? find_aws_credentials(endpoint.place.region)
                 : preset.cloud == Cloud::vertex ? find_google_credentials()
                                                 : find_azure_credentials());
    return {};
  }
  if (!named && !endpoint.official()) return {};
  return misuse(
      fmt::format("{} is not set", endpoint.key_variable),
      fmt::format("Export your {} key in it, or choose another --provider.", preset.name));
}

}  // namespace

bool Endpoint::official() const {
  if (preset->cloud != Cloud::none) return place.own_address;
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

std::optional<HostedModel> Endpoint::known_model() const {
  if (!preset->hosted()) return std::nullopt;
  return find_hosted_model(place.base_model.empty() ? model() : place.base_model, preset->name);
}

void Endpoint::use_listed_price() {
  if (const auto known = known_model(); known && !settings.price) settings.price = known->price;
}

std::string Endpoint::unreachable_hint() const {
  if (official()) return "Check the network and any proxy settings.";
  return fmt::format("{}, or correct --base-url.",
                     preset->hosted() ? "Start the server" : preset->start_hint);
}

std::string_view usual_key_variable(const Preset& preset, const Secrets& secrets) {
  const bool has_only_second =
      secrets.get(preset.key_variable).empty() && !secrets.get(preset.second_key_variable).empty();
  return has_only_second ? preset.second_key_variable : preset.key_variable;
}

Result<Endpoint> make_endpoint(const config::ModelSettings& settings, const Secrets& secrets) {
  const Preset* preset = find_preset(provider_for(settings));
  if (preset == nullptr) return misuse(fmt::format("unknown provider `{}`", settings.provider));
  Endpoint endpoint{.preset = preset, .settings = settings};
  ModelInfo& info = endpoint.info;
  info = {.choice = {.provider = std::string(preset->name),
                     .model = settings.model,
                     .key_variable = settings.key_variable},
          .window = settings.context_window.value_or(0)};
  if (settings.model.empty() && !preset->generic) info.choice.model = preset->default_model;
  REIN_TRY(preset->cloud == Cloud::none ? locate_server(endpoint) : locate_at_cloud(endpoint));
  if (info.choice.model.empty() && endpoint.official()) info.choice.model = preset->default_model;
  info.on_this_machine = endpoint.base.is_loopback();
  info.nearby = endpoint.base.is_nearby();
  REIN_TRY(add_custom_headers(endpoint, secrets));
  REIN_TRY(choose_credentials(endpoint, secrets));
  // A deployment's name need not be that of its model, so Azure is asked first.
  if (preset->cloud != Cloud::azure) endpoint.use_listed_price();
  return endpoint;
}

}  // namespace rein::providers
