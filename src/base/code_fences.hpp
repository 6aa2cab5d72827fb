#pragma once

#include <string>
#include <string_view>

namespace rein {

/// Extracts the commands, one per line, from closed code fences tagged as shell. If some lines of a
/// block start with `$ `, the others are treated as output and left out.
std::string shell_blocks(std::string_view text);

/// Wraps `text` in a code fence longer than any run of backticks in it, and adds a blank line.
std::string fenced(std::string_view text);

}  // namespace rein
