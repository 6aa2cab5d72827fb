#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace rein {

/// A slash command that the user has written: a prompt template, or a skill.
struct OwnCommand {
  std::string name;
  std::string description;
  std::function<std::string(std::string_view arguments)> prompt;
};

}  // namespace rein
