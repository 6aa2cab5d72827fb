#include "base/term/ansi_text.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace rein::term {
namespace {

/// Maps an ANSI colour index to the palette. Black and white become the terminal's default colour.
Colour colour_at(std::int64_t index) {
  return index % 8 == 7 ? Colour::none : static_cast<Colour>(index % 8);
}

void apply(std::int64_t code, TextStyle& look, TextStyle base) {
  if (code == 0) look = base;
  if (code == 1 || code == 22) look.bold = code == 1;
  if (code == 2 || code == 22) look.dim = code == 2;
  if (code % 20 == 3 && code < 30) look.italic = code == 3;
  if (code % 20 == 4 && code < 30) look.underline = code == 4;
  if (code % 20 == 7 && code < 30) look.reverse = code == 7;
  if (code % 20 == 9 && code < 30) look.struck = code == 9;
  if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) look.colour = colour_at(code % 10);
  if (code == 39) look.colour = base.colour;
}

void apply_all(std::string_view list, TextStyle& look, TextStyle base) {
  std::vector<std::int64_t> codes;
  for (const std::string_view code : split(list, ';'))
    codes.push_back(parse_integer(code).value_or(code.empty() ? 0 : -1));
  for (std::size_t at = 0; at < codes.size(); ++at) {
    if ((codes[at] != 38 && codes[at] != 48) || at + 2 >= codes.size()) {
      apply(codes[at], look, base);
      continue;
    }
    const bool indexed = codes[at + 1] == 5;
    if (codes[at] == 38)
      look.colour = indexed && codes[at + 2] >= 0 && codes[at + 2] < 16 ? colour_at(codes[at + 2])
                                                                        : base.colour;
    at += indexed ? 2 : 4;
  }
}

}  // namespace

Line coloured(std::string_view text, TextStyle base) {
  static const RE2 next(R"((\C*?)\x1b\[([0-9;:]*)m)");
  Line line;
  TextStyle look = base;
  re2::StringPiece rest(text);
  for (re2::StringPiece before, codes; RE2::Consume(&rest, next, &before, &codes);) {
    line.add(before, look);
    apply_all(codes, look, base);
  }
  return line.add(rest, look);
}

std::string without_colours(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.push_back(coloured(line).plain());
  return join(lines, "\n");
}

}  // namespace rein::term
