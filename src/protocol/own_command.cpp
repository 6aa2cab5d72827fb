#include "protocol/own_command.hpp"

#include "base/text.hpp"
#include "protocol/calls.hpp"

namespace rein {

std::optional<std::string> expand(std::span<const OwnCommand> commands, std::string_view line) {
  if (!line.starts_with('/')) return std::nullopt;
  const auto [name, operand] = split_command(line);
  for (const OwnCommand& one : commands)
    if (lower(one.name) == name) return one.prompt(operand);
  return std::nullopt;
}

}  // namespace rein
