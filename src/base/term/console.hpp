#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/os/fd.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

namespace rein::term {

enum class Style { plain, dim, bold, warning, error };

/// Standard output or standard error, for one thread. It remembers the first write that failed.
class Output {
 public:
  explicit Output(int fd);

  [[nodiscard]] bool is_terminal() const { return terminal_; }

  /// Whether a line can be drawn again in place.
  [[nodiscard]] bool can_redraw() const { return escapes_; }

  /// Text from anywhere, made inert.
  void text(std::string_view text, Style style = Style::plain);

  /// The same on a line of its own.
  void line(std::string_view text, Style style = Style::plain);

  /// For another program: byte for byte, unless a terminal would receive it.
  void data(std::string_view bytes);

  /// Ends the current line, if one was begun.
  void end_line();

  /// Shows one line that the next output replaces. Needs `can_redraw`.
  void status(std::string_view text);
  void clear_status();

  /// Notes that the terminal echoed a newline that this object did not write.
  void line_ended() { mid_line_ = false; }

  /// Bytes so far.
  [[nodiscard]] std::size_t written() const { return written_; }

  [[nodiscard]] const Result<>& state() const { return state_; }

 private:
  void write(std::string_view bytes);

  int fd_;
  bool terminal_;
  bool escapes_;
  bool colour_;
  std::size_t written_ = 0;
  bool mid_line_ = false;
  bool status_shown_ = false;
  Result<> state_;
};

/// Lines from a terminal or a pipe. It borrows the descriptor.
class LineReader {
 public:
  explicit LineReader(int fd) : fd_(fd) {}

  /// Gives nothing at the end of input, or when stopped.
  std::optional<std::string> next(const std::stop_token& stop);

  /// Whether more input is waiting, as it is in the middle of a paste.
  [[nodiscard]] bool has_more() const;

  /// Drops what was typed ahead, so that it cannot answer a question which nobody has seen.
  void discard_typed();

 private:
  int fd_;
  std::string buffered_;
};

/// The terminal at which a person is watching this process; closed if there is none.
os::Fd open_keyboard();

}  // namespace rein::term
