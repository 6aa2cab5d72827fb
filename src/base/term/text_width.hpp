#pragma once

#include <string_view>

/// Text as a terminal lays it out. All of it takes valid UTF-8 without control characters.
namespace rein::term {

/// What a reader takes for one character: a letter with its accents, a flag, a joined emoji.
struct Glyph {
  std::size_t bytes = 0;
  std::size_t columns = 0;
};

Glyph first_glyph(std::string_view text);

/// The length in bytes of the glyph that ends `text`.
std::size_t last_glyph_bytes(std::string_view text);

std::size_t width_of(std::string_view text);

}  // namespace rein::term
