#pragma once

#include "base/term/painter.hpp"

namespace rein::terminal {

using term::Line;
using term::Lines;
using term::LiveArea;
using term::TextStyle;

/// The text styles, named by purpose. No information is conveyed by style alone.
namespace look {

constexpr TextStyle quiet{.dim = true};
constexpr TextStyle strong{.bold = true};
constexpr TextStyle aside{.dim = true, .italic = true};
constexpr TextStyle accent{term::Colour::cyan};
constexpr TextStyle chosen{.colour = term::Colour::cyan, .bold = true};
constexpr TextStyle good{term::Colour::green};
constexpr TextStyle warning{term::Colour::yellow};
constexpr TextStyle bad{term::Colour::red};

}  // namespace look
}  // namespace rein::terminal
