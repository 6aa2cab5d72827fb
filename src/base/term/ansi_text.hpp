#pragma once

#include "base/term/styled_line.hpp"

namespace rein::term {

/// A line from a program that colours its own text. Its colours and styles become looks; any other
/// escape sequence is shown inert.
Line coloured(std::string_view text, TextStyle base = {});

/// Such a program's text, of any number of lines, with no looks.
std::string without_colours(std::string_view text);

}  // namespace rein::term
