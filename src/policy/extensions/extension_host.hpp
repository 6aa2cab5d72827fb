#pragma once

#include "api/plugin.hpp"
#include "config/extensions.hpp"

namespace rein::extensions {

struct ExtensionOptions {
  config::FoundExtensions found;
  std::function<Result<config::FoundExtensions>()> find_again;
  std::optional<config::Folders> logs;  ///< Without it they leave nothing on disk.
  ModelChoice model;                    ///< As far as the settings name it.
  bool headless = false;
};

/// Runs extensions from the first session that joins until it is destroyed, which shuts them down
/// and waits for that.
std::shared_ptr<Plugin> make_host(ExtensionOptions options);

}  // namespace rein::extensions
