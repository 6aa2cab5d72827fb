#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/provider.hpp"
#include "base/net/url.hpp"
#include "base/secrets.hpp"
#include "config/settings.hpp"
#include "models/providers/hosted_models.hpp"
#include "models/providers/presets.hpp"

namespace rein::providers {

class CredentialSource;

/// Where at a cloud a model runs.
struct CloudPlace {
  net::Url root;  ///< The address above the routes of all its APIs.
  std::string region;
  std::string project;
  bool own_address = false;  ///< The address is the cloud's own, and not a gateway's.
  /// The maker's name of the model, if the service has told it for a deployment or a profile.
  std::string base_model;
};

/// A model on a server. It starts from the settings, and is completed with what the server reports.
struct Endpoint {
  const Preset* preset = nullptr;
  config::ModelSettings settings;
  net::Url base;
  CloudPlace place;
  std::string key;
  std::string key_variable;  ///< The variable that `key` came from, or should come from.
  std::shared_ptr<CredentialSource> credentials;  ///< If set, it takes the place of `key`.
  config::RequestHeaders custom_headers;          ///< Their variables are filled in.
  bool takes_usual_key = true;  ///< If false, the API key can come only from the settings.
  ModelInfo info;
  std::size_t max_output = 0;  ///< 0 if unknown.
  bool can_think = true;
  std::optional<bool> adaptive_thinking;
  std::set<Thinking> refused_levels;
  /// The `reasoning_key` of each message whose reasoning the server rejected.
  std::set<std::string> stale_reasoning;
  /// The optional fields of a request that the server has refused by name.
  std::set<std::string, std::less<>> refused_fields;
  bool strict_turns = false;   ///< The server has asked for alternating roles.
  bool plain_schemas = false;  ///< The server takes only Gemini's subset of JSON Schema.
  /// Whether a chat-completions server is asked through its Responses API. False once that failed.
  std::optional<bool> uses_responses;

  /// Returns the thinking level to request: the configured one, or else the nearest of `low` and
  /// `high` that the server has not rejected. Returns nullopt to leave the level to the server.
  [[nodiscard]] std::optional<Thinking> thinking(const Preamble& preamble) const;

  /// Returns the configured sampling, with the request's own temperature unless the model is
  /// hosted: many hosted models reject one.
  [[nodiscard]] json::Object sampling(const Preamble& preamble) const;

  /// Whether this is the preset's own hosted service, rather than a server that speaks its API.
  [[nodiscard]] bool official() const;

  [[nodiscard]] const std::string& model() const { return info.choice.model; }

  /// Returns the model's row in the table of hosted models.
  [[nodiscard]] std::optional<HostedModel> known_model() const;

  /// Takes the table's price, unless the settings have one.
  void use_listed_price();

  /// Returns the hint to show when nothing answers at this address.
  [[nodiscard]] std::string unreachable_hint() const;
};

/// Identifies a message's reasoning by its content, because extensions' transforms copy messages.
std::string reasoning_key(const AssistantMessage& message);

/// Returns the first of the preset's key variables that is set, or else the first of all.
std::string_view usual_key_variable(const Preset& preset, const Secrets& secrets);

/// Holds headers for Anthropic's API, one a line, as Anthropic's SDKs read them.
constexpr std::string_view anthropic_headers_variable = "ANTHROPIC_CUSTOM_HEADERS";

/// Validates the settings and fills in the preset's defaults. Makes no network request.
Result<Endpoint> make_endpoint(const config::ModelSettings& settings, const Secrets& secrets);

}  // namespace rein::providers
