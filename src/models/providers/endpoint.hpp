#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/provider.hpp"
#include "base/net/url.hpp"
#include "base/secrets.hpp"
#include "config/settings.hpp"
#include "models/providers/presets.hpp"

namespace rein::providers {

/// A model on a server. It starts from the settings, and is completed with what the server reports.
struct Endpoint {
  const Preset* preset = nullptr;
  config::ModelSettings settings;
  net::Url base;
  std::string key;
  bool takes_usual_key = true;  ///< If false, the API key can come only from `apiKeyEnv`.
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

  [[nodiscard]] std::vector<std::string> headers() const;
  [[nodiscard]] const std::string& model() const { return info.choice.model; }

  /// Returns the hint to show when nothing answers at this address.
  [[nodiscard]] std::string unreachable_hint() const;
};

/// Identifies a message's reasoning by its content, because extensions' transforms copy messages.
std::string reasoning_key(const AssistantMessage& message);

/// Validates the settings and fills in the preset's defaults. Makes no network request.
Result<Endpoint> make_endpoint(const config::ModelSettings& settings, const Secrets& secrets);

}  // namespace rein::providers
