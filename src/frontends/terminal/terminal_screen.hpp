#pragma once

#include <optional>

#include "base/term/raw_mode.hpp"
#include "frontends/terminal/pager.hpp"

namespace rein::terminal {

/// Manages the terminal's two screens: the normal one for inline output, and the alternate one for
/// the pager.
class TerminalScreen {
 public:
  /// With `links`, finished lines and the pager get hyperlinks.
  explicit TerminalScreen(Line::LinkTarget links = {});

  [[nodiscard]] term::Size size() const { return size_; }

  /// Reads the size again. Returns whether it has changed.
  bool measure();

  /// While the pager is open, `finished` is held back until the normal screen returns.
  void paint(Lines finished, LiveArea frame);

  /// Writes `finished`, and leaves the cursor below it for another program.
  void leave(Lines finished);

  /// Scrolls the screen clear, so that the next paint starts at the top.
  void clear();

  void open_viewer(Lines lines, Pager::Start start = Pager::Start::end);
  void close_viewer();

  /// Returns false if the pager is not open.
  bool pass_to_viewer(const term::Key& key);

  /// Rings the bell, and shows a desktop notification in terminals that support it.
  static void notify(std::string_view text);

 private:
  [[nodiscard]] Lines linked(Lines lines) const;

  Line::LinkTarget links_;
  bool colour_;
  term::Size size_;
  term::Painter inline_;
  term::Painter whole_;
  std::optional<Pager> viewer_;
  Lines held_;
};

}  // namespace rein::terminal
