#pragma once

#include <optional>
#include <string>

#include "api/commands.hpp"
#include "models/providers/endpoint.hpp"
#include "session/project_context.hpp"

namespace rein::session {

struct ModelSelection {
  std::optional<providers::Endpoint> endpoint;  ///< Nothing means the `local` provider.
  std::string why;                              ///< Empty if the settings said so.
};

/// Whether the settings lead to a server that is not rein's own.
bool names_server(const config::ModelSettings& settings);

/// The provider that the settings name; else a running server, else a key, else `local`.
Result<ModelSelection> choose_provider(const config::ModelSettings& settings,
                                       const Secrets& secrets, const std::stop_token& stop);

/// Finds what is wrong with the model settings without contacting anyone.
Result<> check_model_settings(const config::Settings& settings, const Secrets& secrets);

/// A resumed session stays on its server, and with its model, unless the settings name others.
config::ModelSettings with_earlier_model(config::ModelSettings settings,
                                         const std::optional<ModelChoice>& earlier);

struct ModelListing {
  std::string provider;
  std::string model;
  std::size_t window = 0;
  std::string state;
};

/// The chosen provider's models; with none chosen, all that is known without leaving this machine.
Result<std::vector<ModelListing>> list_models(const ProjectContext& context,
                                              const std::stop_token& stop);

/// The same and the profiles, each with a key that `make_connect`'s function takes as a name.
Result<std::vector<Item>> model_items(const ProjectContext& context, const std::stop_token& stop);

/// Whether that profile or model is on this machine or near it, as far as the settings tell.
bool is_nearby(const ProjectContext& context, const std::string& name);

/// Connects as `choose_provider` chooses, and says which model that is. It borrows `context`.
Connect make_connect(const ProjectContext& context, bool may_download);

}  // namespace rein::session
