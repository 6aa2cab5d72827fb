#pragma once

#include <string>
#include <vector>

#include "config/folders.hpp"

namespace rein::config {

struct Instructions {
  struct File {
    std::string path;
    std::string text;
  };
  std::vector<File> files;
  std::vector<std::string> warnings;
};

/// Loads the user's AGENTS.md, then the AGENTS.md (or else CLAUDE.md) of each folder from the
/// repository's root down to `cwd`.
Instructions load_instructions(const Folders& folders, const std::string& cwd);

}  // namespace rein::config
