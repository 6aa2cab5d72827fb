#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// Terminal building blocks: styled lines, text widths, key decoding, raw mode and inline painting.
/// This header has the styled line that all widgets render into, and does no I/O.
namespace rein::term {

/// Limited to the terminal's own palette, which its theme keeps readable on light and dark
/// backgrounds.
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

/// One row of styled text. Added text is escaped first, so a line cannot contain an escape
/// sequence.
class Line {
 public:
  Line() = default;
  explicit Line(std::string_view text, TextStyle look = {}) { add(text, look); }

  Line& add(std::string_view text, TextStyle look = {});
  Line& add(const Line& more);

  /// Appends spaces until the line is `width` columns wide.
  Line& pad(std::size_t width);

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] bool empty() const { return spans_.empty(); }
  [[nodiscard]] std::string plain() const;

  /// Returns the text with its escape sequences. The style is reset after each styled span.
  [[nodiscard]] std::string encode(bool colour) const;

  /// Makes the line's addresses and paths hyperlinks (OSC 8). `target_of` gets the whole word, even
  /// if the line was wrapped within it, and returns a URI or an empty string.
  using LinkTarget = std::function<std::string(std::string_view word)>;
  [[nodiscard]] Line linked(const LinkTarget& target_of) const;

  /// Where `wrap` may break a line. It returns at least one row, each at most `width` columns wide.
  enum class Break { between_words, anywhere };
  [[nodiscard]] std::vector<Line> wrap(std::size_t width, Break at = Break::between_words) const;

  /// Truncates the line to `width`, with an ellipsis if anything was cut.
  [[nodiscard]] Line clip(std::size_t width) const;

 private:
  struct Span {
    std::string text;
    TextStyle look;
    std::string word;  ///< The address or path that this span is a part of.
    std::string uri;   ///< Set by `linked`. Printable ASCII only.
  };
  struct Cell;

  void append(std::string_view safe, TextStyle look, std::size_t columns,
              std::string_view word = {});

  /// Returns the line with the `word` of its spans filled in.
  [[nodiscard]] Line with_words() const;
  [[nodiscard]] std::vector<Cell> cells() const;

  std::vector<Span> spans_;
  std::size_t width_ = 0;
};

using Lines = std::vector<Line>;

void append(Lines& lines, Lines more);

/// Puts `first` before the first line, and `rest` before each other one.
Lines indent(Lines lines, const Line& first, const Line& rest);

/// Wraps multi-line text with a hanging indent, and puts `mark` in the margin of the first row.
Lines hanging(const Line& mark, std::string_view text, TextStyle look, std::size_t width);

/// What is left of `width` after `used` columns, but never less than one wide character needs.
constexpr std::size_t room_in(std::size_t width, std::size_t used) {
  return width > used + 2 ? width - used : 2;
}

}  // namespace rein::term
