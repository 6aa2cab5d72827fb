#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "frontends/terminal/highlight.hpp"

namespace rein::terminal {

/// Prose is wrapped to `width`. Code is not, so that it can be copied as it was written.
Lines render_markdown(std::string_view text, std::size_t width);

/// Renders Markdown that arrives in pieces. Each block is emitted as soon as no later text can
/// change it, so the cost of a piece does not grow with the length of the reply.
class MarkdownStream {
 public:
  /// Returns the lines that are now final.
  Lines feed(std::string_view piece, std::size_t width);

  /// Renders the text that is not final yet.
  [[nodiscard]] Lines unfinished(std::size_t width) const;

 private:
  void take_line(std::string_view line, std::size_t width, Lines& out);
  void close_block(std::size_t width, Lines& out);
  [[nodiscard]] bool starts_block(std::string_view line) const;

  std::string block_;  ///< The complete lines of the current block.
  std::string line_;
  std::string fence_;  ///< The opening fence of the current code block, if any.
  /// Set if the code block is outside a list, and so is emitted line by line.
  std::optional<Highlighter> code_;
  bool after_blank_ = false;
  bool gap_ = false;  ///< A blank line is due before the next final line.
  bool begun_ = false;
};

}  // namespace rein::terminal
