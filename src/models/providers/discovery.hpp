#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "models/providers/model_info.hpp"

namespace rein::providers {

struct RunningServer {
  Endpoint endpoint;
  std::vector<ListedModel> models;
};

/// The model servers that answer on their usual ports of this machine and have a model to offer.
std::vector<RunningServer> running_servers(const config::ModelSettings& settings,
                                           const Secrets& secrets, const std::stop_token& stop);

/// The hosted services whose keys are in the environment.
std::vector<const Preset*> services_with_keys(const Secrets& secrets);

struct Discovered {
  Endpoint endpoint;
  std::string why;
};

/// For settings that name no provider: a running server, else a service with a key. If they name a
/// model, only a place that has it, or may have it, counts.
std::optional<Discovered> discover(const config::ModelSettings& settings, const Secrets& secrets,
                                   const std::stop_token& stop);

}  // namespace rein::providers
