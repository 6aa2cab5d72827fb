#include "api/custom_command.hpp"

#include "api/call_arguments.hpp"
#include "base/text.hpp"

namespace rein {

std::optional<std::string> expand(std::span<const CustomCommand> commands, std::string_view line) {
  if (!line.starts_with('/')) return std::nullopt;
  const auto [name, operand] = split_command(line);
  for (const CustomCommand& one : commands)
    if (lower(one.name) == name) return one.prompt(operand);
  return std::nullopt;
}

}  // namespace rein
