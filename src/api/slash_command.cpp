#include "api/slash_command.hpp"

#include "base/text.hpp"

namespace rein {

bool is_slash_command(std::string_view line) {
  return line.starts_with('/') && !split_command(line).name.contains('/');
}

SlashLine split_command(std::string_view line) {
  line = trim(line);
  if (line.starts_with('/')) line.remove_prefix(1);
  const std::string_view word = line.substr(0, line.find_first_of(" \t\n"));
  return {lower(word), std::string(trim(line.substr(word.size())))};
}

Item CommandInfo::item() const {
  return {name, std::string(trim(fmt::format("/{} {}", name, usage))), summary};
}

Result<> CommandInfo::check(std::string_view arguments) const {
  const bool fits = arguments.empty() ? usage.empty() || usage.starts_with('[') : !usage.empty();
  return fits ? Result<>() : misuse("Write it as: " + item().label);
}

std::string CommandResult::as_text() const {
  std::vector<std::string> lines;
  for (const Item& item : items) {
    // The key is what the user must type to pick a choice.
    const bool shows_key = view == ResultView::choices && item.key != item.label;
    lines.push_back(
        fmt::format("{}{}  {}", shows_key ? item.key + "  " : "", item.label, item.detail));
  }
  for (const std::string& part : {text, note})
    if (!part.empty()) lines.push_back(part);
  return join(lines, "\n");
}

}  // namespace rein
