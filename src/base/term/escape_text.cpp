#include "base/term/escape_text.hpp"

#include <fmt/core.h>

#include "base/utf8.hpp"

namespace rein::term {
namespace {

char32_t code_point(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character[0]);
  char32_t point = character.size() == 1 ? lead : lead & (0x7FU >> character.size());
  for (const char c : character.substr(1))
    point = (point << 6U) | (static_cast<unsigned char>(c) & 0x3FU);
  return point;
}

bool steers(char32_t point) {
  const bool c1_control = point >= 0x80 && point <= 0x9F;
  const bool bidi = (point >= 0x202A && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
  return c1_control || bidi;
}

}  // namespace

std::string inert(std::string_view text) {
  const std::string valid = utf8::repair(text);
  std::string out;
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view character = rest.substr(0, utf8::char_length(rest));
    rest.remove_prefix(character.size());
    const char32_t point = code_point(character);
    if (point == '\r' && rest.starts_with('\n')) continue;
    if ((point < ' ' && point != '\n' && point != '\t') || point == 0x7F)
      out.append(1, '^').append(1, static_cast<char>(point ^ 0x40U));
    else if (steers(point))
      out += fmt::format("<U+{:04X}>", static_cast<unsigned>(point));
    else
      out += character;
  }
  return out;
}

}  // namespace rein::term
