#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/term/styled_line.hpp"

namespace rein::term {

struct Size {
  std::size_t columns = 80;
  std::size_t rows = 24;
  bool operator==(const Size&) const = default;
};

struct Point {
  std::size_t row = 0;
  std::size_t column = 0;
};

/// The part of the screen that may still change.
struct LiveArea {
  Lines lines;
  std::optional<Point> cursor;  ///< If unset, the cursor is hidden.

  /// Appends `more` below. If `more` has a cursor, it replaces this area's cursor.
  void add(LiveArea more);
};

/// Draws inline on the terminal's normal screen. A finished line is written once and then left to
/// the terminal's scrollback. Below the finished lines is the live area, where only changed rows
/// are rewritten, so the cost of a paint does not grow with the history. No I/O: `paint` returns
/// the bytes to write.
class Painter {
 public:
  explicit Painter(bool colour) : colour_(colour) {}

  /// `finished` lines may be of any width. If `frame` is too tall, its end is shown.
  std::string paint(const Lines& finished, LiveArea frame, Size size);

  /// Records that other output has hidden the cursor.
  void mark_cursor_hidden() { cursor_shown_ = false; }

 private:
  struct PaintedRow {
    std::string bytes;
    std::size_t width = 0;
  };

  void go_to_row(std::size_t row, std::string& out);
  void erase_reflowed(std::size_t columns, std::string& out);
  void write_finished(const Lines& finished, std::string& out);
  void write_changes(const Lines& lines, std::string& out);

  bool colour_;
  std::vector<PaintedRow> shown_;
  Size size_;
  Point cursor_;
  bool cursor_shown_ = true;
};

}  // namespace rein::term
