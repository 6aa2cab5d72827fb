#pragma once

#include <string>
#include <string_view>

#include "frontends/terminal/theme.hpp"

namespace rein::terminal {

/// Colours code one line at a time, so that a block can be shown while it streams. It knows each
/// language's comments, strings, numbers and keywords, and no grammar.
class Highlighter {
 public:
  /// Takes a fence's tag or a file's extension. An unknown language stays plain.
  explicit Highlighter(std::string_view language);

  Line line(std::string_view text);

  struct Language;

 private:
  std::string_view take_token(std::string_view text, bool after_space, TextStyle& look);

  const Language* language_;
  /// The delimiter that ends a comment or string begun on an earlier line.
  std::string_view closer_;
  TextStyle open_look_;
};

Line diff_line(std::string_view text);

}  // namespace rein::terminal
