#pragma once

#include "api/plugin.hpp"
#include "config/extension_manifest.hpp"
#include "policy/extensions/extension_models.hpp"

namespace rein::extensions {

struct ExtensionOptions {
  config::FoundExtensions found;
  std::function<Result<config::FoundExtensions>()> find_again;
  std::optional<config::Folders> logs;  ///< If unset, extensions write no logs.
  ModelChoice model;                    ///< As far as the settings name it.
  bool headless = false;
};

class ExtensionPlugin : public Plugin, public ExtensionModels {};

/// Makes the plug-in that runs extensions, from the first session that joins until the plug-in is
/// destroyed. Its destructor shuts them down and waits for them.
std::shared_ptr<ExtensionPlugin> make_host(ExtensionOptions options);

}  // namespace rein::extensions
