#pragma once

#include "term/line.hpp"

namespace rein::term {

/// A line from a program that colours its own text. Its colours and styles become looks; any other
/// escape sequence is shown inert.
Line coloured(std::string_view text, Look base = {});

}  // namespace rein::term
