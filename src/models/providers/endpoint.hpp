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

/// A model on a server: what the settings say, and then what the server adds.
struct Endpoint {
  const Preset* preset = nullptr;
  config::ModelSettings settings;
  net::Url base;
  std::string key;
  bool takes_usual_key = true;  ///< Else only `apiKeyEnv` can give it one.
  ModelInfo info;
  std::size_t max_output = 0;  ///< 0 if unknown.
  bool can_think = true;
  std::optional<bool> adaptive_thinking;
  std::set<Thinking> refused_levels;
  std::set<std::string> stale_reasoning;  ///< The `reasoning_key`s of what the server has refused.

  /// The level to ask for: the wanted one, else the nearest of `low` and `high` that the server has
  /// not refused. Nothing leaves it to the server.
  [[nodiscard]] std::optional<Thinking> thinking(const Preamble& preamble) const;

  /// Whether this is the preset's own hosted service, rather than a server that speaks its API.
  [[nodiscard]] bool official() const;

  [[nodiscard]] std::vector<std::string> headers() const;
  [[nodiscard]] const std::string& model() const { return info.choice.model; }

  /// What to do when nothing answers at this address.
  [[nodiscard]] std::string unreachable_hint() const;
};

/// Goes by the content, since an extension's transform copies messages.
std::string reasoning_key(const AssistantMessage& message);

/// Checks the settings and fills in the preset's defaults. It contacts nobody.
Result<Endpoint> make_endpoint(const config::ModelSettings& settings, const Secrets& secrets);

}  // namespace rein::providers
