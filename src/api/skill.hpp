#pragma once

#include <fmt/core.h>

#include <string>

namespace rein {

/// Instructions that the model loads when it needs them, or that the user invokes as a prompt.
struct Skill {
  std::string name;
  std::string description;
  std::string body;
  std::string folder;
  bool for_model = true;

  [[nodiscard]] std::string instructions() const {
    return fmt::format("The skill {}, whose files are in {}:\n\n{}", name, folder, body);
  }
};

}  // namespace rein
