#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The fallbacks that `edit` uses when its `old` text has no exact match in the file.
namespace rein::tools {

struct LineChange {
  std::size_t from = 0;
  std::size_t to = 0;
  std::string with;
};

/// Finds the runs of whole lines that equal `old` apart from the whitespace around each line, and
/// are nested the same way. Each result has `with` reindented to fit that place. Stops after ten
/// matches.
std::vector<LineChange> match_ignoring_indentation(std::string_view text, std::string_view old,
                                                   std::string_view with);

/// A hint that quotes the lines of `text` most like `old`.
std::string closest_lines(std::string_view text, std::string_view old);

}  // namespace rein::tools
