#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace rein {

/// A slash command that the user has written: a prompt template, or a skill.
struct CustomCommand {
  std::string name;
  std::string description;
  std::function<std::string(std::string_view arguments)> prompt;
};

/// The prompt that a line such as `/review a.c` stands for, if it names one of `commands`.
std::optional<std::string> expand(std::span<const CustomCommand> commands, std::string_view line);

}  // namespace rein
