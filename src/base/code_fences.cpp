#include "base/code_fences.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace rein {

std::string shell_blocks(std::string_view text) {
  std::vector<std::string_view> commands;
  std::vector<std::string_view> block;
  std::optional<std::string> language;
  const auto is_prompted = [](std::string_view line) { return line.starts_with("$ "); };
  for (const std::string_view line : split_lines(text)) {
    if (!trim(line).starts_with("```")) {
      block.push_back(line);
      continue;
    }
    const bool prompted = std::ranges::any_of(block, is_prompted);
    if (language && is_among(*language, "bash sh shell zsh console"))
      for (const std::string_view one : block)
        if (!prompted || is_prompted(one)) commands.push_back(one.substr(prompted ? 2 : 0));
    language = language ? std::nullopt : std::optional(lower(trim(line).substr(3)));
    block.clear();
  }
  return std::string(trim(join(commands, "\n")));
}

std::string fenced(std::string_view text) {
  std::size_t longest = 2;
  for (std::size_t run = 0; const char c : text)
    longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  return fmt::format("{0}\n{1}{2}{0}\n\n", std::string(longest + 1, '`'), text,
                     text.ends_with('\n') ? "" : "\n");
}

}  // namespace rein
