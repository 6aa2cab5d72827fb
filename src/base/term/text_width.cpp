#include "base/term/text_width.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "base/utf8.hpp"

namespace rein::term {
namespace {

constexpr utf8proc_int32_t emoji_style = 0xFE0F;

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_flag_half(utf8proc_int32_t point) { return point >= 0x1F1E6 && point <= 0x1F1FF; }

/// Returns the first code point and its length in bytes. An invalid byte decodes as U+FFFD.
std::pair<utf8proc_int32_t, std::size_t> decode(std::string_view text) {
  utf8proc_int32_t point = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &point);
  return size > 0 ? std::pair(point, static_cast<std::size_t>(size)) : std::pair(0xFFFD, 1UL);
}

}  // namespace

Glyph first_glyph(std::string_view text) {
  if (text.empty()) return {};
  if (is_ascii(text[0]) && (text.size() == 1 || is_ascii(text[1]))) return {1, 1};
  auto [last, bytes] = decode(text);
  auto columns = static_cast<std::size_t>(last < 0x80 ? 1 : utf8proc_charwidth(last));
  for (utf8proc_int32_t state = 0; bytes < text.size();) {
    const auto [point, size] = decode(text.substr(bytes));
    if (utf8proc_grapheme_break_stateful(last, point, &state)) break;
    const bool widens = point == emoji_style || is_flag_half(point) ||
                        utf8proc_category(point) == UTF8PROC_CATEGORY_MC;
    columns = std::max<std::size_t>(columns, widens ? 2 : utf8proc_charwidth(point));
    last = point;
    bytes += size;
  }
  return {bytes, columns};
}

std::size_t last_glyph_bytes(std::string_view text) {
  // Glyphs can only be found by scanning forwards. No real glyph is longer than 256 bytes.
  std::string_view rest = utf8::tail(text, 256);
  std::size_t bytes = 0;
  for (; !rest.empty(); rest.remove_prefix(bytes)) bytes = first_glyph(rest).bytes;
  return bytes;
}

std::size_t width_of(std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) {
    const Glyph glyph = first_glyph(text);
    columns += glyph.columns;
    text.remove_prefix(glyph.bytes);
  }
  return columns;
}

}  // namespace rein::term
