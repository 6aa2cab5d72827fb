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

/// Writes to stdout or stderr, and remembers the first failed write. Not thread-safe.
class Output {
 public:
  explicit Output(int fd);

  [[nodiscard]] bool is_terminal() const { return terminal_; }

  /// Whether a line can be drawn again in place.
  [[nodiscard]] bool can_redraw() const { return escapes_; }

  /// Writes untrusted text, with control characters escaped.
  void text(std::string_view text, Style style = Style::plain);

  /// Like `text`, but on a line of its own.
  void line(std::string_view text, Style style = Style::plain);

  /// Like `line`, with all secrets redacted. For errors and warnings that no session has announced.
  void report(std::string_view text, Style style = Style::plain);

  /// Writes output meant for another program: byte for byte, but escaped if it goes to a terminal.
  void data(std::string_view bytes);

  /// Ends the current line, if one was begun.
  void end_line();

  /// Shows one line that the next output replaces. Needs `can_redraw`.
  void status(std::string_view text);
  void clear_status();

  /// Notes that the terminal echoed a newline that this object did not write.
  void line_ended() { mid_line_ = false; }

  /// The number of bytes written so far.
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

/// Reads lines from a terminal or a pipe. Does not own the descriptor.
class LineReader {
 public:
  explicit LineReader(int fd) : fd_(fd) {}

  /// Returns nullopt at the end of input, or when stopped.
  std::optional<std::string> next(const std::stop_token& stop);

  /// Whether more input is waiting, as it is in the middle of a paste.
  [[nodiscard]] bool has_more() const;

  /// Discards type-ahead, so that it cannot answer a question that the user has not seen yet.
  void discard_typed();

 private:
  int fd_;
  std::string buffered_;
};

/// Opens the user's terminal for reading. Returns a closed Fd if there is none, or if rein is in
/// the background.
os::Fd open_keyboard();

}  // namespace rein::term
