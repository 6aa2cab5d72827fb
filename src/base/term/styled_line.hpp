#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Styled lines. No I/O.
namespace rein::term {

/// Only the terminal's own palette, which its theme has made readable on light and dark alike.
enum class Colour : std::uint8_t { none, red, green, yellow, blue, magenta, cyan };

struct TextStyle {
  Colour colour = Colour::none;
  bool bold = false;
  bool dim = false;
  bool italic = false;
  bool underline = false;
  bool struck = false;
  bool reverse = false;
  bool operator==(const TextStyle&) const = default;
};

/// One row of text. Whatever is added is made inert first, so no line can hold an escape sequence.
class Line {
 public:
  Line() = default;
  explicit Line(std::string_view text, TextStyle look = {}) { add(text, look); }

  Line& add(std::string_view text, TextStyle look = {});
  Line& add(const Line& more);

  /// Adds spaces up to that width.
  Line& pad(std::size_t width);

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] bool empty() const { return spans_.empty(); }
  [[nodiscard]] std::string plain() const;

  /// With its escape sequences, which leave the terminal's style as they found it.
  [[nodiscard]] std::string encode(bool colour) const;

  /// Rows of at most `width` columns, and at least one row.
  enum class Break { between_words, anywhere };
  [[nodiscard]] std::vector<Line> wrap(std::size_t width, Break at = Break::between_words) const;

  /// Its start, with an ellipsis if that is not all.
  [[nodiscard]] Line clip(std::size_t width) const;

 private:
  struct Span {
    std::string text;
    TextStyle look;
  };
  struct Cell;

  void append(std::string_view safe, TextStyle look, std::size_t columns);
  [[nodiscard]] std::vector<Cell> cells() const;

  std::vector<Span> spans_;
  std::size_t width_ = 0;
};

using Lines = std::vector<Line>;

void append(Lines& lines, Lines more);

/// Puts `first` before the first line, and `rest` before each other one.
Lines indent(Lines lines, const Line& first, const Line& rest);

/// Text of many lines, wrapped behind a mark that hangs in the margin.
Lines hanging(const Line& mark, std::string_view text, TextStyle look, std::size_t width);

/// What is left of `width` after `used` columns, but never less than one wide character needs.
constexpr std::size_t room_in(std::size_t width, std::size_t used) {
  return width > used + 2 ? width - used : 2;
}

}  // namespace rein::term
