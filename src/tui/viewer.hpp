#pragma once

#include <algorithm>

#include "term/keys.hpp"
#include "term/painter.hpp"
#include "tui/looks.hpp"

namespace rein::tui {

/// Pages through lines, from their end. The terminal's scrollback cannot be changed, so this is
/// where what it shows folded is unfolded. No I/O.
class Viewer {
 public:
  explicit Viewer(Lines lines) : lines_(std::move(lines)) {}

  /// Returns false for a key that closes it.
  bool handle(const term::Key& key, term::Size size);

  [[nodiscard]] Frame render(term::Size size) const;

 private:
  [[nodiscard]] std::size_t top(term::Size size) const;

  Lines lines_;
  std::size_t top_ = SIZE_MAX;
};

}  // namespace rein::tui
