#pragma once

#include <string>
#include <string_view>

namespace rein {

/// The hunks of a unified diff, with no header. Empty if the texts have the same lines.
std::string unified_diff(std::string_view before, std::string_view after);

/// Each line behind a mark.
std::string marked_lines(std::string_view text, std::string_view mark);

}  // namespace rein
