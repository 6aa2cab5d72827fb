#include "tui/screen.hpp"

#include "os/environment.hpp"

namespace rein::tui {

using term::Tty;

Screen::Screen()
    : colour_(os::env("NO_COLOR").empty()), size_(Tty::size()), inline_(colour_), whole_(colour_) {}

bool Screen::measure() {
  if (std::exchange(size_, Tty::size()) == size_) return false;
  close_viewer();
  return true;
}

void Screen::paint(Lines finished, Frame frame) {
  append(held_, std::move(finished));
  Tty::write(viewer_ ? whole_.paint({}, viewer_->render(size_), size_)
                     : inline_.paint(std::exchange(held_, {}), std::move(frame), size_));
}

void Screen::leave(Lines finished) {
  close_viewer();
  paint(std::move(finished), {.cursor = term::Point()});
}

void Screen::clear() {
  leave({});
  // Line feeds, since erasing the screen loses it from the scrollback of some terminals.
  Tty::write(std::string(size_.rows - 1, '\n') + "\x1b[H");
}

void Screen::open_viewer(Lines lines) {
  viewer_.emplace(std::move(lines));
  whole_ = term::Painter(colour_);
  Tty::use_whole_screen(true);
}

void Screen::close_viewer() {
  if (!std::exchange(viewer_, {})) return;
  Tty::use_whole_screen(false);
  inline_.doubt_cursor();
}

bool Screen::pass_to_viewer(const term::Key& key) {
  if (!viewer_) return false;
  if (!viewer_->handle(key, size_)) close_viewer();
  return true;
}

void Screen::notify(std::string_view text) {
  Tty::write(fmt::format("\x1b]9;rein: {}\x1b\\\a", Line(text).plain()));
}

}  // namespace rein::tui
