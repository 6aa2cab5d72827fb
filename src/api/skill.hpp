#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace rein {

/// Instructions that the model loads when it needs them, or that the user invokes as a prompt. A
/// command of the user's own is a skill without a folder.
struct Skill {
  std::string name;
  std::string description;
  std::string body;
  std::string path;    ///< The file that defines it.
  std::string folder;  ///< Resolved.
  bool for_model = true;
  bool for_user = true;
  std::string argument_hint;
  std::vector<std::string> argument_names;
  std::map<std::string, std::string> variables;  ///< The value of each `${NAME}` in the body.

  /// The words that precede the body when the model gets it.
  [[nodiscard]] std::string heading() const {
    return folder.empty() ? ""
                          : fmt::format("The skill {}, whose files are in {}:\n\n", name, folder);
  }

  /// Whether `text` starts with a skill's heading.
  static bool heads(std::string_view text) {
    return text.starts_with("The skill ") &&
           text.substr(0, text.find('\n')).contains(", whose files are in ");
  }
};

}  // namespace rein
