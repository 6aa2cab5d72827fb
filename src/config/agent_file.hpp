#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

namespace rein::config {

/// The names and forms that only the providers know.
struct ProviderNames {
  std::vector<std::string_view> providers;
  bool (*is_url)(std::string_view);
};

struct AgentFile {
  Settings settings;
  std::vector<std::string> keys;  ///< The top-level ones that it sets, and those of `permissions`.
};

/// An error gives the file, the line, the key and, for an unknown word, the nearest valid one.
Result<AgentFile> parse_agent_file(std::string_view bytes, std::string_view name,
                                   const std::string& folder, const ProviderNames& provider_names);

/// Sets one key from a flag, by the rules for a file. `key` may be dotted.
Result<> set_from_flag(Settings& settings, std::string_view flag, std::string_view key,
                       const std::string& value, const ProviderNames& provider_names);

}  // namespace rein::config
