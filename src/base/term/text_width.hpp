#pragma once

#include <string_view>

/// Measures text in terminal columns. All functions take valid UTF-8 without control characters.
namespace rein::term {

/// A grapheme cluster, such as a letter with its accents, a flag or a joined emoji.
struct Glyph {
  std::size_t bytes = 0;
  std::size_t columns = 0;
};

Glyph first_glyph(std::string_view text);

/// The length in bytes of the glyph that ends `text`.
std::size_t last_glyph_bytes(std::string_view text);

std::size_t width_of(std::string_view text);

}  // namespace rein::term
