#pragma once

#include <vector>

#include "frontends/terminal/theme.hpp"

namespace rein::terminal {

struct Table {
  enum class Align { left, centre, right };
  std::vector<Align> columns;
  std::vector<Lines> rows;  ///< The first row is the header.

  /// Wraps the cells to fit `width`. If the table still does not fit, shows each row as a list.
  [[nodiscard]] Lines render(std::size_t width) const;
};

/// A horizontal line of `width` columns.
Line rule(std::size_t width, TextStyle look = look::quiet);

}  // namespace rein::terminal
