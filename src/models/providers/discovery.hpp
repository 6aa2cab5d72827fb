#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "models/providers/server_probe.hpp"

namespace rein::providers {

struct RunningServer {
  Endpoint endpoint;
  std::vector<ListedModel> models;
};

/// Finds the model servers that answer on their default local ports and offer a model.
std::vector<RunningServer> running_servers(const config::ModelSettings& settings,
                                           const Secrets& secrets, const std::stop_token& stop);

/// The hosted services whose keys are in the environment.
std::vector<const Preset*> services_with_keys(const Secrets& secrets);

struct Discovered {
  Endpoint endpoint;
  std::string why;
};

/// Chooses a provider when the settings name none: a running server, or else a hosted service with
/// an API key. If the settings name a model, only providers that may have it are considered.
std::optional<Discovered> discover(const config::ModelSettings& settings, const Secrets& secrets,
                                   const std::stop_token& stop);

}  // namespace rein::providers
