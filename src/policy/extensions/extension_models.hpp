#pragma once

#include "api/commands.hpp"
#include "api/provider.hpp"
#include "base/secrets.hpp"
#include "config/settings.hpp"

namespace rein::extensions {

/// The `provider` of every model that an extension serves.
constexpr std::string_view provider_name = "extension";

/// The models that extensions have registered. Both functions wait until the extensions are ready.
/// Thread-safe.
class ExtensionModels {
 public:
  virtual ~ExtensionModels() = default;

  /// Each item's key is a valid name for `Connect`.
  virtual std::vector<Item> list_models(const std::stop_token& stop) = 0;

  /// The provider borrows this object.
  virtual Result<std::unique_ptr<Provider>> connect(const config::ModelSettings& settings,
                                                    const Secrets& secrets,
                                                    const std::stop_token& stop) = 0;
};

}  // namespace rein::extensions
