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
  std::optional<Point> cursor;  ///< Hidden if there is none.

  /// Puts `more` below. Its cursor, if it has one, becomes this frame's.
  void add(LiveArea more);
};

/// Draws inline, on the terminal's normal screen. A finished line is written once and then belongs
/// to the terminal's scrollback. Below those stands a frame, of which only changed rows are written
/// again. So no paint costs more for a long history. No I/O: it gives the bytes to write.
class Painter {
 public:
  explicit Painter(bool colour) : colour_(colour) {}

  /// Finished lines may be of any width. Of a frame that is too tall, the end is shown.
  std::string paint(const Lines& finished, LiveArea frame, Size size);

  /// Something else has hidden the cursor.
  void doubt_cursor() { cursor_shown_ = false; }

 private:
  struct Row {
    std::string bytes;
    std::size_t width = 0;
  };

  void go_to_row(std::size_t row, std::string& out);
  void erase_reflowed(std::size_t columns, std::string& out);
  void write_finished(const Lines& finished, std::string& out);
  void write_changes(const Lines& lines, std::string& out);

  bool colour_;
  std::vector<Row> shown_;
  Size size_;
  Point cursor_;
  bool cursor_shown_ = true;
};

}  // namespace rein::term
