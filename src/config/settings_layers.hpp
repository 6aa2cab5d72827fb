#pragma once

#include <string>
#include <vector>

#include "config/agent_file.hpp"
#include "config/claude_grants.hpp"
#include "config/extension_manifest.hpp"

namespace rein::config {

struct SettingsSources {
  Folders folders;
  std::string cwd;
  std::string named_file;
  std::string profile;
  Settings flags;
  bool trust_project = false;
  bool task = false;
  std::vector<std::string> extensions;
};

struct LoadedSettings {
  Settings settings;  ///< All layers merged, and limited by the machine's policy.

  /// The rules and mode of the machine's policy. No other layer's `allow` or mode can loosen them.
  Rules policy_rules;
  std::optional<Mode> policy_mode;
  bool sandbox_imposed = false;
  bool model_imposed = false;
  bool thinking_imposed = false;

  ExtensionSearch extension_search;
  FoundExtensions extensions;
  bool extensions_forbidden = false;

  std::vector<ClaudeHook> claude_hooks;
  std::string claude_root;
  std::vector<ClaudeGrants> claude_grants;
  std::vector<std::string> variables;  ///< NAME=VALUE, from the trusted ones of those.

  struct SettingsFile {
    std::string path;
    bool trusted = true;
  };
  std::vector<SettingsFile> files;

  /// The scripts and modules of the active tools and hooks.
  std::vector<std::string> code_files;

  std::vector<std::string> warnings;

  /// Hooks and extensions that were trusted, but do not run because their files have changed.
  std::vector<LapsedTrust> lapsed_guards;

  /// Every environment variable that a trusted file names as holding an API key, in any profile.
  std::vector<std::string> key_variables;
};

/// Merges the user's file, the project's file, the named file, the profile and the flags, in that
/// order, then enforces the machine's policy.
Result<LoadedSettings> load(const SettingsSources& sources, const ProviderNames& provider_names);

}  // namespace rein::config
