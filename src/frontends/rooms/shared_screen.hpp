#pragma once

#include <memory>
#include <vector>

#include "base/json.hpp"
#include "frontends/rooms/escape_filter.hpp"

struct VTerm;

namespace rein::rooms {

/// What a member's terminal puts around a paste.
constexpr std::string_view paste_start = "\x1b[200~";
constexpr std::string_view paste_end = "\x1b[201~";

/// The shared terminal's picture, kept by libvterm. Members get only its rows, as text with
/// colours, so no sequence that a program writes reaches their terminals, and a flood costs no more
/// than a screen. No I/O.
class SharedScreen {
 public:
  struct Size {
    int columns = 80;
    int rows = 23;  ///< With a line of status, that fits a terminal of the usual size.
  };

  SharedScreen();
  ~SharedScreen();

  void resize(Size size);
  [[nodiscard]] Size size() const { return size_; }

  /// What the shell has written. Gives the terminal's answers to its queries.
  std::string feed(std::string_view bytes);

  /// What a driver has pressed, in the form that the program now expects.
  std::string keys(std::string_view bytes);

  /// Puts a line above the cursor's. It waits while a program has the whole screen.
  void insert(std::string_view text, std::string_view colours = {});

  /// The fields of a `screen` message: of all of it, or of what has changed since the last call.
  [[nodiscard]] json::Object whole() const;
  json::Object changes();

 private:
  struct Callbacks;

  void write(std::string_view safe);
  void flush_inserted();
  [[nodiscard]] std::string row(int number) const;
  [[nodiscard]] json::Object message(const std::vector<bool>& rows) const;

  Size size_;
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
