#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "frontends/terminal/highlight.hpp"

namespace rein::terminal {

/// Prose is wrapped to `width`. Code is not, so that it can be copied as it was written.
Lines render_markdown(std::string_view text, std::size_t width);

/// Markdown that arrives in pieces. It lets go of each block as soon as no later text can change
/// it, so a piece costs no more at the end of a long reply than at its start.
class MarkdownStream {
 public:
  /// Gives the lines that are now final.
  Lines feed(std::string_view piece, std::size_t width);

  /// How the rest looks so far.
  [[nodiscard]] Lines unfinished(std::size_t width) const;

 private:
  void take_line(std::string_view line, std::size_t width, Lines& out);
  void close_block(std::size_t width, Lines& out);
  [[nodiscard]] bool starts_block(std::string_view line) const;

  std::string block_;  ///< Whole lines.
  std::string line_;
  std::string mount_points_;         ///< That of the open code block.
  std::optional<Highlighter> code_;  ///< Set if that block is in no list, and so goes line by line.
  bool after_blank_ = false;
  bool gap_ = false;  ///< A blank line goes before the next final one.
  bool begun_ = false;
};

}  // namespace rein::terminal
