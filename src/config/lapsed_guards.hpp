#pragma once

#include "config/extension_manifest.hpp"
#include "config/project_config.hpp"

namespace rein::config {

struct LapsedGuards {
  /// One for the settings, and one for each extension.
  std::vector<LapsedTrust> all;

  /// If the settings have lapsed, their agent file as the user last trusted it.
  std::optional<AgentFile> trusted;
};

/// Finds the guards that the user trusted, and that a change to their files has stopped or taken
/// away: hooks, extensions, and the keys of an agent file that restrict the agent. `extensions` is
/// what `search` has found.
LapsedGuards find_lapsed_guards(const ProjectConfig& project, const ExtensionSearch& search,
                                const FoundExtensions& extensions,
                                const ProviderNames& provider_names);

}  // namespace rein::config
