#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

namespace rein::config {

/// The provider names and URL check that validation needs, supplied by the providers layer.
struct ProviderNames {
  std::vector<std::string_view> providers;
  bool (*is_url)(std::string_view);
};

struct AgentFile {
  Settings settings;
  /// The top-level keys set, with `permissions` and `sandbox` expanded to their subkeys.
  std::vector<std::string> keys;
};

/// Errors name the file, line and key, and suggest the nearest valid word for an unknown one.
Result<AgentFile> parse_agent_file(std::string_view bytes, std::string_view name,
                                   const std::string& folder, const ProviderNames& provider_names);

/// Sets one key from a command-line flag, validating it as in an agent file. `key` may be dotted.
Result<> set_from_flag(Settings& settings, std::string_view flag, std::string_view key,
                       const std::string& value, const ProviderNames& provider_names);

}  // namespace rein::config
