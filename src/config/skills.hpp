#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/skill.hpp"
#include "config/extensions.hpp"

namespace rein::config {

/// Sorted by name. Of two with one name, the project's wins over the user's.
struct Skills {
  std::vector<Skill> all;
  std::vector<std::string> warnings;
};

/// Each `NAME/SKILL.md` in `skills_dir` and the usual folders, and those of extensions. An empty
/// `skills_dir` means none.
Skills load_skills(const Folders& folders, const std::string& cwd,
                   const std::optional<std::string>& skills_dir,
                   const std::vector<Manifest>& extensions);

/// Each `NAME.md` in the folders for prompt templates.
Skills load_templates(const Folders& folders, const std::string& cwd);

/// Fills in `$ARGUMENTS` and `$1` to `$9`. A template that has none gets the arguments at its end.
std::string fill_template(std::string_view body, std::string_view arguments);

}  // namespace rein::config
