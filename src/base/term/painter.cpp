#include "base/term/painter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rein::term {

void LiveArea::add(LiveArea more) {
  if (more.cursor) cursor = {lines.size() + more.cursor->row, more.cursor->column};
  append(lines, std::move(more.lines));
}

/// Moves down with line feeds, because cursor movement sequences do not scroll.
void Painter::go_to_row(std::size_t row, std::string& out) {
  if (row < cursor_.row) out += fmt::format("\x1b[{}A", cursor_.row - row);
  out += '\r';
  if (row > cursor_.row) out.append(row - cursor_.row, '\n');
  cursor_ = {row, 0};
}

/// Erases the live area after a resize. The terminal has rewrapped each row that no longer fits,
/// and has moved the cursor along with its text.
void Painter::erase_reflowed(std::size_t columns, std::string& out) {
  std::size_t above = cursor_.column / columns;
  for (std::size_t row = 0; row < std::min(cursor_.row, shown_.size()); ++row)
    above += std::max<std::size_t>(1, (shown_[row].width + columns - 1) / columns);
  cursor_.row = above;
  go_to_row(0, out);
  // Write a space first: erasing from the top-left corner makes tmux save the screen to its
  // history.
  out += " \x1b[J\r";
  shown_.clear();
}

void Painter::write_finished(const Lines& finished, std::string& out) {
  go_to_row(0, out);
  out += " \x1b[J\r";
  for (const Line& line : finished) out.append(line.encode(colour_)).append("\r\n");
  shown_.clear();
}

void Painter::write_changes(const Lines& lines, std::string& out) {
  if (lines.size() < shown_.size()) {
    go_to_row(lines.size(), out);
    out += " \x1b[J\r";
    shown_.resize(lines.size());
  }
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const Line line = lines[at].clip(size_.columns);
    PaintedRow row{line.encode(colour_), line.width()};
    if (at < shown_.size() && shown_[at].bytes == row.bytes) continue;
    go_to_row(at, out);
    // Terminals disagree on the width of some emoji. Turn off wrapping, so that a row cannot
    // overflow.
    out +=
        fmt::format("\x1b[?7l{}{}\x1b[?7h", row.bytes, row.width < size_.columns ? "\x1b[K" : "");
    shown_.resize(std::max(shown_.size(), at + 1));
    shown_[at] = std::move(row);
  }
}

std::string Painter::paint(const Lines& finished, LiveArea frame, Size size) {
  std::string out;
  if (std::exchange(size_, size) != size && !shown_.empty()) erase_reflowed(size.columns, out);
  if (!finished.empty()) write_finished(finished, out);

  Point wanted = frame.cursor.value_or(Point{std::max<std::size_t>(frame.lines.size(), 1) - 1});
  if (frame.lines.size() > size.rows) {
    const std::size_t first = std::min(frame.lines.size() - size.rows, wanted.row);
    frame.lines.erase(frame.lines.begin(), frame.lines.begin() + static_cast<long>(first));
    frame.lines.resize(size.rows);
    wanted.row -= first;
  }
  wanted.column = std::min(wanted.column, size.columns - 1);
  write_changes(frame.lines, out);

  const bool moves = wanted.row != cursor_.row || wanted.column != cursor_.column;
  if (out.empty() && !moves && cursor_shown_ == frame.cursor.has_value()) return {};
  go_to_row(wanted.row, out);
  if (wanted.column > 0) out += fmt::format("\x1b[{}C", wanted.column);
  cursor_ = wanted;
  cursor_shown_ = frame.cursor.has_value();
  // Mode 2026 (synchronised output) makes the terminal show the whole update at once.
  return fmt::format("\x1b[?2026h\x1b[?25l{}{}\x1b[?2026l", out, cursor_shown_ ? "\x1b[?25h" : "");
}

}  // namespace rein::term
