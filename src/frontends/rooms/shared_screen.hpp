#pragma once

#include <memory>
#include <vector>

#include "base/json.hpp"
#include "frontends/rooms/escape_filter.hpp"

struct VTerm;

namespace rein::rooms {

/// The bracketed-paste markers that a member's terminal sends.
constexpr std::string_view paste_start = "\x1b[200~";
constexpr std::string_view paste_end = "\x1b[201~";

/// The shared terminal's screen, emulated by libvterm. Members receive only its rows, as text with
/// colours. A program's escape sequences therefore never reach their terminals, and a flood of
/// output costs no more than one screen. No I/O.
class SharedScreen {
 public:
  struct ScreenSize {
    int columns = 80;
    int rows = 23;  ///< With the status line, this fits an 80x24 terminal.
  };

  SharedScreen();
  ~SharedScreen();

  void resize(ScreenSize size);
  [[nodiscard]] ScreenSize size() const { return size_; }

  /// Processes the shell's output. Returns the terminal's replies to any queries in it.
  std::string feed(std::string_view bytes);

  /// Translates a member's keystrokes into the encoding that the running program expects.
  std::string keys(std::string_view bytes);

  /// Inserts a line above the cursor's row. Deferred while a program uses the alternate screen.
  void insert(std::string_view text, std::string_view colours = {});

  /// Build a `screen` message: `whole` for all rows, `changes` for those changed since its last
  /// call.
  [[nodiscard]] json::Object whole() const;
  json::Object changes();

 private:
  struct Callbacks;

  void write(std::string_view safe);
  void flush_inserted();
  [[nodiscard]] std::string row(int number) const;
  [[nodiscard]] json::Object message(const std::vector<bool>& rows) const;

  ScreenSize size_;
  std::unique_ptr<VTerm, void (*)(VTerm*)> terminal_;
  std::string answers_;
  std::vector<bool> damaged_;
  std::vector<std::string> scrolled_;
  std::string inserted_;
  bool cursor_shown_ = true;
  bool whole_screen_ = false;

  EscapeFilter filter_;
};

}  // namespace rein::rooms
