#pragma once

#include <algorithm>

#include "base/term/key_decoder.hpp"
#include "base/term/painter.hpp"
#include "frontends/terminal/theme.hpp"

namespace rein::terminal {

/// A full-screen pager that starts at the last line. It shows folded output in full, since the
/// terminal's scrollback cannot be changed. No I/O.
class Pager {
 public:
  explicit Pager(Lines lines) : lines_(std::move(lines)) {}

  /// Returns false for a key that closes the pager.
  bool handle(const term::Key& key, term::Size size);

  [[nodiscard]] LiveArea render(term::Size size) const;

 private:
  [[nodiscard]] std::size_t top(term::Size size) const;

  Lines lines_;
  std::size_t top_ = SIZE_MAX;
};

}  // namespace rein::terminal
