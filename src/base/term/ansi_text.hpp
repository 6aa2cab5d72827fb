#pragma once

#include "base/term/styled_line.hpp"

namespace rein::term {

/// Parses a line of another program's output. ANSI colour and style codes become text styles; any
/// other escape sequence is shown as visible text.
Line coloured(std::string_view text, TextStyle base = {});

/// Strips ANSI colour and style codes from `text`, which may have several lines.
std::string without_colours(std::string_view text);

}  // namespace rein::term
