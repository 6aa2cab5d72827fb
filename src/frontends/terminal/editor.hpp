#pragma once

#include <string>
#include <vector>

#include "base/term/key_decoder.hpp"
#include "base/term/painter.hpp"
#include "frontends/terminal/theme.hpp"

namespace rein::terminal {

/// A multi-line text editor with readline's key bindings. No I/O.
class Editor {
 public:
  [[nodiscard]] const std::string& text() const { return now_.text; }
  [[nodiscard]] std::string_view before_cursor() const {
    return std::string_view(now_.text).substr(0, now_.cursor);
  }

  /// Each of these edits is one undo step, and leaves the cursor after the new text.
  void set(std::string_view text) { replace(0, now_.text.size(), text); }
  void insert(std::string_view text) { replace_before_cursor(0, text); }
  void replace_before_cursor(std::size_t bytes, std::string_view text) {
    replace(now_.cursor - bytes, now_.cursor, text);
  }
  void replace_range(std::size_t from, std::size_t to, std::string_view text) {
    replace(from, to, text);
  }

  /// Returns false for a key that the editor does not use, such as Up on the first row. `width` is
  /// the wrap width.
  bool handle(const term::Key& key, std::size_t width);

  /// Renders at most `height` rows around the cursor.
  [[nodiscard]] LiveArea render(const Line& mark, std::size_t width, std::size_t height) const;

 private:
  struct EditorState {
    std::string text;
    std::size_t cursor = 0;
  };
  enum class Step { other, typing, killing };

  void replace(std::size_t from, std::size_t to, std::string_view text, bool new_step = true);
  void kill_to(std::size_t end, bool adds);
  void transpose();
  bool change_row(bool up, std::size_t width);
  [[nodiscard]] std::size_t target_of(std::string_view motion) const;

  EditorState now_;
  std::vector<EditorState> earlier_;
  std::string killed_;
  Step last_step_ = Step::other;
};

}  // namespace rein::terminal
