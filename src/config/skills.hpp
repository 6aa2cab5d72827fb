#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/skill.hpp"
#include "config/extension_manifest.hpp"
#include "config/setup_files.hpp"

namespace rein::config {

/// Skills sorted by name. If two share a name, the project's wins over the user's.
struct Skills : FileReport {
  std::vector<Skill> all;
};

/// Loads each `NAME/SKILL.md` in `skills_dir` and the standard folders, and the extensions' skills.
/// If `skills_dir` is an empty string, no skills are loaded.
Skills load_skills(const Folders& folders, const SetupReader& reader,
                   const std::optional<std::string>& skills_dir,
                   const std::vector<Manifest>& extensions);

/// Loads each `NAME.md` in the prompt template folders. `a/b.md` is called `a:b`.
Skills load_templates(const Folders& folders, const SetupReader& reader);

}  // namespace rein::config
