#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/agent_file.hpp"
#include "config/claude_settings.hpp"
#include "config/folders.hpp"

namespace rein::config {

/// What a project asks rein to do, read but not yet trusted.
struct ProjectConfig {
  std::string agent_file;  ///< Empty if it has none.
  AgentFile agent;
  std::string claude_root;  ///< The folder that holds `.claude`.
  Result<ClaudeSettings> claude;

  /// Its settings files, and then the scripts and modules that they name.
  std::vector<std::string> files;

  [[nodiscard]] bool has_claude_hooks() const {
    return !claude || !claude->hooks.empty() || !claude->warnings.empty();
  }
};

Result<ProjectConfig> read_project(const std::string& cwd, const ProviderNames& provider_names);

/// Its `.mcp.json`, and then the scripts that it names. Empty if it has none.
std::vector<std::string> project_mcp_files(const std::string& cwd);

/// One that the user has `named` may be a pipe.
Result<AgentFile> read_agent_file(const std::string& path, const ProviderNames& provider_names,
                                  bool named = false);

/// The existing scripts, programs and modules that tools, hooks and servers name, resolved.
/// Relative names are looked for in each of `folders`. Programs found on PATH are not the
/// project's, and not listed.
std::vector<std::string> code_files(const Settings& settings,
                                    const std::vector<std::string>& folders);
std::vector<std::string> code_files(const std::vector<ClaudeHook>& hooks,
                                    const std::vector<std::string>& folders);

}  // namespace rein::config
