#pragma once

#include <optional>
#include <string>

#include "api/commands.hpp"
#include "models/providers/endpoint.hpp"
#include "policy/extensions/extension_models.hpp"
#include "session/project_context.hpp"

namespace rein::agent {
struct ModelOverrides;
}

namespace rein::session {

struct ModelSelection {
  std::optional<providers::Endpoint> endpoint;  ///< Nullopt means the `local` provider.
  std::string why;  ///< Why it was chosen; empty if the settings named it.
};

/// Whether the settings lead to a server that is not rein's own.
bool names_server(const config::ModelSettings& settings);

/// Picks the provider in the settings, else a running server, else one with a key, else `local`.
Result<ModelSelection> choose_provider(const config::ModelSettings& settings,
                                       const Secrets& secrets, const std::stop_token& stop);

/// Finds what is wrong with the model settings without contacting anyone.
Result<> check_model_settings(const config::Settings& settings, const Secrets& secrets);

/// A resumed session stays on its server, and with its model, unless the settings name others.
config::ModelSettings with_earlier_model(config::ModelSettings settings,
                                         const std::optional<ModelChoice>& earlier);

/// A session's file stores no command, header or cloud project. This takes them from the first
/// profile that has the resumed session's server and model.
config::ModelSettings with_access_of_profile(config::ModelSettings settings,
                                             const config::Profiles& profiles);

struct ModelListing {
  std::string provider;
  std::string model;
  std::size_t window = 0;
  std::string state;
};

/// Lists the chosen provider's models. If none is chosen, lists what is known on this machine.
Result<std::vector<ModelListing>> list_models(const ProjectContext& context,
                                              const std::stop_token& stop);

/// These list the profiles, and the profiles and the models. Each item's key is a valid name for
/// `Connect`. Here and below, `from_extensions` is null if extensions are forbidden.
std::vector<Item> profile_items(const ProjectContext& context);
Result<std::vector<Item>> model_items(const ProjectContext& context,
                                      extensions::ExtensionModels* from_extensions,
                                      const std::stop_token& stop);

/// Whether the settings put that profile or model on this machine or the local network.
bool is_nearby(const ProjectContext& context, const std::string& name);

/// Makes a `Connect` that uses `choose_provider` and reports the chosen model. It borrows
/// `context` and `from_extensions`.
Connect make_connect(const ProjectContext& context, extensions::ExtensionModels* from_extensions,
                     bool may_download, std::shared_ptr<const agent::ModelOverrides> overrides);

/// The level of thinking that the settings give that profile or model.
std::optional<Thinking> configured_thinking(const ProjectContext& context, const std::string& name);

/// The profiles that the settings list as the fallback of that profile or model.
std::vector<std::string> configured_fallback(const ProjectContext& context,
                                             const std::string& name);

}  // namespace rein::session
