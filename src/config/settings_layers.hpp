#pragma once

#include <string>
#include <vector>

#include "config/agent_file.hpp"
#include "config/extensions.hpp"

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
  Settings settings;  ///< All layers, within the policy.

  /// The machine's own rules and mode, which no other layer's `allow` or mode loosens.
  Rules policy_rules;
  std::optional<Mode> policy_mode;
  bool sandbox_imposed = false;
  bool model_imposed = false;

  ExtensionSearch extension_search;
  FoundExtensions extensions;
  bool extensions_forbidden = false;

  std::vector<ClaudeHook> claude_hooks;
  std::string claude_root;

  struct File {
    std::string path;
    bool trusted = true;
  };
  std::vector<File> files;

  /// The scripts and modules of the tools and hooks in force.
  std::vector<std::string> code_files;

  std::vector<std::string> warnings;

  /// Hooks and extensions that were trusted, and do not run since their files have changed.
  std::vector<LapsedTrust> lapsed_guards;

  /// Every variable that a trusted file names as holding a key, in any profile.
  std::vector<std::string> key_variables;
};

/// Lays the user's file, the project's, the named one, the profile and the flags over each other,
/// and holds the result to the machine's policy.
Result<LoadedSettings> load(const SettingsSources& sources, const ProviderNames& provider_names);

}  // namespace rein::config
