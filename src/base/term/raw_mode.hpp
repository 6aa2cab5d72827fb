#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "base/term/painter.hpp"
#include "base/time.hpp"

namespace rein::term {

/// Whether stdin and stdout are both a terminal that supports escape sequences.
bool is_capable();

/// Puts the terminal in raw mode. The original mode is restored on destruction, on a crash, and
/// while the process is suspended. Only one instance may exist at a time. Use it from one thread,
/// except for `wake`.
class RawTerminal {
 public:
  static Result<std::unique_ptr<RawTerminal>> open();

  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

  [[nodiscard]] static Size size();

  /// Ignores errors; the next `wait` reports a closed terminal.
  static void write(std::string_view bytes);

  struct News {
    std::string bytes;
    bool closed = false;
    bool wants_suspend = false;  ///< Another process sent SIGTSTP.
  };

  /// Blocks until there is input, a resize or a `wake`, or until the deadline. Does not busy-wait.
  News wait(Deadline deadline);
  static void wake();

  /// `release` restores the terminal's original mode, and `take` returns to raw mode.
  static void release();
  static void take();

  /// Goes to the start of an empty line, wherever another program has left the cursor.
  static void start_line();

  /// Stops the process as Ctrl-Z would, and returns when it is continued.
  static void suspend();

  /// Switches to the alternate screen, or back.
  static void use_whole_screen(bool on);

 private:
  RawTerminal() = default;
};

}  // namespace rein::term
