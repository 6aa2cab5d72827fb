#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/skill.hpp"
#include "config/extension_manifest.hpp"

namespace rein::config {

/// Skills sorted by name. If two share a name, the project's wins over the user's.
struct Skills {
  std::vector<Skill> all;
  std::vector<std::string> warnings;
};

/// Loads each `NAME/SKILL.md` in `skills_dir` and the standard folders, and the extensions' skills.
/// If `skills_dir` is an empty string, no skills are loaded.
Skills load_skills(const Folders& folders, const std::string& cwd,
                   const std::optional<std::string>& skills_dir,
                   const std::vector<Manifest>& extensions);

/// Loads each `NAME.md` in the prompt template folders.
Skills load_templates(const Folders& folders, const std::string& cwd);

/// Substitutes `$ARGUMENTS` and `$1` to `$9`. If the template has neither, appends the arguments.
std::string fill_template(std::string_view body, std::string_view arguments);

}  // namespace rein::config
