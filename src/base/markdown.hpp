#pragma once

#include <string>
#include <string_view>

namespace rein {

/// The commands of the closed code fences that are marked as shell, one a line. Where lines start
/// with `$ `, the others are output, and are left out.
std::string shell_blocks(std::string_view text);

/// `text` in a fence that is longer than any run of backticks inside it, and a blank line.
std::string fenced(std::string_view text);

}  // namespace rein
