#pragma once

#include <vector>

#include "frontends/terminal/theme.hpp"

namespace rein::terminal {

struct Table {
  enum class Align { left, centre, right };
  std::vector<Align> columns;
  std::vector<Lines> rows;  ///< The first is the head.

  /// Cells wrap to fit. Where even that cannot work, each row becomes a list of its cells.
  [[nodiscard]] Lines render(std::size_t width) const;
};

/// A rule that fills `width`.
Line rule(std::size_t width, TextStyle look = look::quiet);

}  // namespace rein::terminal
