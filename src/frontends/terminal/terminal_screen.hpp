#pragma once

#include <optional>

#include "base/term/raw_mode.hpp"
#include "frontends/terminal/pager.hpp"

namespace rein::terminal {

/// The terminal's two screens: the inline one, and the whole one that the viewer takes.
class TerminalScreen {
 public:
  TerminalScreen();

  [[nodiscard]] term::Size size() const { return size_; }

  /// Reads the size again. Returns whether it has changed.
  bool measure();

  /// While the viewer is open, `finished` waits for the inline screen.
  void paint(Lines finished, LiveArea frame);

  /// Writes `finished`, and leaves the cursor below it for another program.
  void leave(Lines finished);

  /// Draws everything anew at the top of an empty screen.
  void clear();

  void open_viewer(Lines lines);
  void close_viewer();

  /// Returns false if no viewer is open.
  bool pass_to_viewer(const term::Key& key);

  /// Rings the bell, and has terminals that can do so show a notification.
  static void notify(std::string_view text);

 private:
  bool colour_;
  term::Size size_;
  term::Painter inline_;
  term::Painter whole_;
  std::optional<Pager> viewer_;
  Lines held_;
};

}  // namespace rein::terminal
