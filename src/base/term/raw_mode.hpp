#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "base/term/painter.hpp"
#include "base/time.hpp"

namespace rein::term {

/// Whether stdin and stdout are a terminal on which one can draw.
bool is_capable();

/// The terminal in raw mode. It is given back on destruction, on a crash, and while the process is
/// suspended. There is one at a time, used by one thread but for `wake`.
class RawTerminal {
 public:
  static Result<std::unique_ptr<RawTerminal>> open();

  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

  [[nodiscard]] static Size size();

  /// A terminal that has gone shows at the next `wait`.
  static void write(std::string_view bytes);

  struct News {
    std::string bytes;
    bool closed = false;
    bool wants_suspend = false;  ///< Another process sent SIGTSTP.
  };

  /// Returns at input, a resize, a `wake` or the deadline. It takes no processor time meanwhile.
  News wait(Deadline deadline);
  static void wake();

  /// Between these two the terminal is as rein found it.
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
