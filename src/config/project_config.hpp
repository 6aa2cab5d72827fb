#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/agent_file.hpp"
#include "config/claude_settings.hpp"
#include "config/folders.hpp"

namespace rein::config {

/// A project's configuration, parsed but not yet checked for trust.
struct ProjectConfig {
  std::string agent_file;  ///< Empty if the project has none.
  AgentFile agent;
  std::string claude_root;  ///< The folder that holds `.claude`.
  Result<ClaudeSettings> claude;

  /// The project's settings files, followed by the scripts and modules that they name.
  std::vector<std::string> files;

  [[nodiscard]] bool has_claude_hooks() const {
    return !claude || !claude->hooks.empty() || !claude->warnings.empty();
  }
};

Result<ProjectConfig> read_project(const std::string& cwd, const ProviderNames& provider_names);

/// Lists the folders from `cwd` upwards that have Claude Code settings, nearest first. The last one
/// is always the repository's root.
std::vector<std::string> claude_folders(const std::string& cwd);

bool has_claude_hooks_in(const std::string& folder);

/// Returns the project's `.mcp.json`, followed by the scripts that it names. Empty if there is
/// none.
std::vector<std::string> project_mcp_files(const std::string& cwd);

/// Set `named` if the user gave the path explicitly; the file may then be a pipe.
Result<AgentFile> read_agent_file(const std::string& path, const ProviderNames& provider_names,
                                  bool named = false);

/// Returns the resolved paths of the existing scripts, programs and modules that tools, hooks and
/// servers name. Relative names are looked up in each of `folders`. Programs on PATH do not belong
/// to the project and are left out.
std::vector<std::string> code_files(const Settings& settings,
                                    const std::vector<std::string>& folders);
std::vector<std::string> code_files(const std::vector<ClaudeHook>& hooks,
                                    const std::vector<std::string>& folders);

}  // namespace rein::config
