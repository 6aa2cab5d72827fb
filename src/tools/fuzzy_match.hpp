#pragma once

#include <string>
#include <string_view>
#include <vector>

/// What `edit` does when the text that it was given is not in the file exactly.
namespace rein::tools {

struct LineChange {
  std::size_t from = 0;
  std::size_t to = 0;
  std::string with;
};

/// The runs of whole lines that equal `old` but for the space around each line, and have its shape.
/// Each comes with `with` indented as that place is. It stops looking after a few.
std::vector<LineChange> match_ignoring_indentation(std::string_view text, std::string_view old,
                                                   std::string_view with);

/// A hint that quotes the lines of `text` most like `old`.
std::string closest_lines(std::string_view text, std::string_view old);

}  // namespace rein::tools
