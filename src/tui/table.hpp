#pragma once

#include <vector>

#include "tui/looks.hpp"

namespace rein::tui {

struct Table {
  enum class Align { left, centre, right };
  std::vector<Align> columns;
  std::vector<Lines> rows;  ///< The first is the head.

  /// Cells wrap to fit. Where even that cannot work, each row becomes a list of its cells.
  [[nodiscard]] Lines render(std::size_t width) const;
};

/// A rule that fills `width`.
Line rule(std::size_t width, Look look = look::quiet);

}  // namespace rein::tui
