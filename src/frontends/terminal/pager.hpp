#pragma once

#include <algorithm>
#include <optional>

#include "frontends/terminal/editor.hpp"

namespace rein::terminal {

/// A full-screen pager with the keys of `less`. It shows long diffs, and folded output in full,
/// since the terminal's scrollback cannot be changed. No I/O.
class Pager {
 public:
  enum class Start { top, end };

  /// `lines` must fit the screen's width.
  explicit Pager(Lines lines, Start start = Start::end)
      : lines_(std::move(lines)), top_(start == Start::top ? 0 : SIZE_MAX) {}

  /// Returns false for a key that closes the pager.
  bool handle(const term::Key& key, term::Size size);

  [[nodiscard]] LiveArea render(term::Size size) const;

 private:
  [[nodiscard]] std::size_t top(term::Size size) const;
  void handle_in_search(const term::Key& key, term::Size size);

  /// Goes to the first line from `from` on, or before it, that `wanted` accepts.
  template <class Wanted>
  void seek(std::size_t from, bool forward, Wanted wanted);
  void seek_text(std::size_t from, bool forward);

  Lines lines_;
  std::size_t top_;
  std::optional<Editor> search_;  ///< Set while the user types what to look for.
  std::string sought_;
  std::optional<std::size_t> found_;  ///< The line of the last jump, until the user scrolls.
  bool missed_ = false;
};

}  // namespace rein::terminal
