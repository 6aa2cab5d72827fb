#pragma once

#include <string>
#include <string_view>

/// The line numbers that `read` shows, and how `edit` and `write` recognise those that a model has
/// copied by mistake. No I/O.
namespace rein::tools {

/// Follows each number. A tab would look like indentation, or like a table's first column.
constexpr std::string_view line_number_mark = "→";

/// Removes the number from each line that starts with one.
std::string without_line_numbers(std::string_view text);

/// The number at the start of `text`, or 0.
std::size_t first_line_number(std::string_view text);

/// Whether `text` has a numbered line whose rest is the line of that number in `file`.
bool quotes_numbered_line(std::string_view text, std::string_view file);

/// Whether most lines of `text` start with a number.
bool is_mostly_numbered(std::string_view text);

}  // namespace rein::tools
