#pragma once

#include "term/painter.hpp"

namespace rein::tui {

using term::Frame;
using term::Line;
using term::Lines;
using term::Look;

/// What each style means. None carries a meaning that the text does not also give.
namespace look {

constexpr Look quiet{.dim = true};
constexpr Look strong{.bold = true};
constexpr Look aside{.dim = true, .italic = true};
constexpr Look accent{term::Colour::cyan};
constexpr Look chosen{.colour = term::Colour::cyan, .bold = true};
constexpr Look good{term::Colour::green};
constexpr Look warning{term::Colour::yellow};
constexpr Look bad{term::Colour::red};

}  // namespace look
}  // namespace rein::tui
