#include "frontends/terminal/terminal_screen.hpp"

#include "base/os/environment.hpp"

namespace rein::terminal {

using term::RawTerminal;

TerminalScreen::TerminalScreen(Line::LinkTarget links)
    : links_(std::move(links)),
      colour_(os::env("NO_COLOR").empty()),
      size_(RawTerminal::size()),
      inline_(colour_),
      whole_(colour_) {}

bool TerminalScreen::measure() {
  if (std::exchange(size_, RawTerminal::size()) == size_) return false;
  close_viewer();
  return true;
}

Lines TerminalScreen::linked(Lines lines) const {
  if (links_)
    for (Line& line : lines) line = line.linked(links_);
  return lines;
}

void TerminalScreen::paint(Lines finished, LiveArea frame) {
  append(held_, linked(std::move(finished)));
  if (!viewer_)
    return RawTerminal::write(inline_.paint(std::exchange(held_, {}), std::move(frame), size_));
  LiveArea page = viewer_->render(size_);
  page.lines = linked(std::move(page.lines));
  RawTerminal::write(whole_.paint({}, std::move(page), size_));
}

void TerminalScreen::leave(Lines finished) {
  close_viewer();
  paint(std::move(finished), {.cursor = term::Point()});
}

void TerminalScreen::clear() {
  leave({});
  // Scroll with line feeds, since some terminals do not keep an erased screen in their scrollback.
  RawTerminal::write(std::string(size_.rows - 1, '\n') + "\x1b[H");
}

void TerminalScreen::open_viewer(Lines lines, Pager::Start start) {
  viewer_.emplace(std::move(lines), start);
  whole_ = term::Painter(colour_);
  RawTerminal::use_whole_screen(true);
}

void TerminalScreen::close_viewer() {
  if (!std::exchange(viewer_, {})) return;
  RawTerminal::use_whole_screen(false);
  inline_.mark_cursor_hidden();
}

bool TerminalScreen::pass_to_viewer(const term::Key& key) {
  if (!viewer_) return false;
  if (!viewer_->handle(key, size_)) close_viewer();
  return true;
}

void TerminalScreen::notify(std::string_view text) {
  RawTerminal::write(fmt::format("\x1b]9;rein: {}\x1b\\\a", Line(text).plain()));
}

}  // namespace rein::terminal
