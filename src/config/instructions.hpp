#pragma once

#include <set>
#include <string>
#include <vector>

#include "config/folders.hpp"
#include "config/setup_files.hpp"

namespace rein::config {

struct Instructions : FileReport {
  struct File {
    std::string path;
    std::string text;
  };
  std::vector<File> files;

  /// A rule with `paths`, which waits until the model works on a file that matches.
  struct ScopedRule {
    std::string path;
    bool of_project;
    std::string base;  ///< The folder that the patterns start from.
    std::vector<std::string> patterns;
  };
  std::vector<ScopedRule> scoped_rules;

  std::set<std::string> resolved;  ///< The resolved paths of `files`.
};

/// Loads the user's instructions, then those of each folder from the repository's root down to the
/// working folder: AGENTS.md, Claude Code's files and rules, and what they import.
Instructions load_instructions(const Folders& folders, const SetupReader& reader);

/// Loads what applies to `paths` and is not in `at_start`: the instructions of their folders, and
/// the rules that match them.
Instructions instructions_for(const std::vector<std::string>& paths, const Instructions& at_start,
                              const SetupReader& reader);

/// Whether a folder holds other people's code or a copy of the project, and so no instructions.
bool is_foreign_folder(std::string_view name);

}  // namespace rein::config
