#include "tools/line_numbers.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::tools {
namespace {

struct NumberedLine {
  std::size_t number = 0;  ///< 0 if the line has none.
  std::string_view text;
};

NumberedLine split_number(std::string_view line) {
  const auto end = line.find_first_not_of("0123456789");
  if (end == 0 || end > 12 || !line.substr(end).starts_with(line_number_mark)) return {0, line};
  return {static_cast<std::size_t>(parse_integer(line.substr(0, end)).value_or(0)),
          line.substr(end + line_number_mark.size())};
}

}  // namespace

std::string without_line_numbers(std::string_view text) {
  auto lines = split(text, '\n');
  for (std::string_view& line : lines) line = split_number(line).text;
  return join(lines, "\n");
}

std::size_t first_line_number(std::string_view text) { return split_number(text).number; }

bool quotes_numbered_line(std::string_view text, std::string_view file) {
  const auto own = split_lines(file);
  return std::ranges::any_of(split_lines(text), [&](std::string_view line) {
    const auto [number, rest] = split_number(line);
    return number > 0 && number <= own.size() && !trim(rest).empty() &&
           trim(rest) == trim(own[number - 1]);
  });
}

bool is_mostly_numbered(std::string_view text) {
  if (!text.contains(line_number_mark)) return false;
  const auto lines = split_lines(text);
  return 2 * std::ranges::count_if(lines, first_line_number) > std::ssize(lines);
}

}  // namespace rein::tools
