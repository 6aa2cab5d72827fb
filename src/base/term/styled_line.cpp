#include "base/term/styled_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/term/escape_text.hpp"
#include "base/term/link_finder.hpp"
#include "base/term/text_width.hpp"
#include "base/text.hpp"

namespace rein::term {
namespace {

constexpr std::size_t tab_stop = 4;

std::string escape_for(TextStyle look, bool colour) {
  std::string codes;
  for (const auto& [on, code] : {std::pair(look.bold, ";1"),
                                 {look.dim, ";2"},
                                 {look.italic, ";3"},
                                 {look.underline, ";4"},
                                 {look.reverse, ";7"},
                                 {look.struck, ";9"}})
    if (on) codes += code;
  if (colour && look.colour != Colour::none)
    codes += fmt::format(";3{}", static_cast<int>(look.colour));
  return codes.empty() ? "" : fmt::format("\x1b[{}m", codes.substr(1));
}

}  // namespace

struct Line::Cell {
  std::string_view text;
  TextStyle look;
  std::size_t columns;
  std::string_view word;
};

void Line::append(std::string_view safe, TextStyle look, std::size_t columns,
                  std::string_view word) {
  if (safe.empty()) return;
  if (spans_.empty() || spans_.back().look != look || spans_.back().word != word)
    spans_.push_back({{}, look, std::string(word)});
  spans_.back().text += safe;
  width_ += columns;
}

Line& Line::add(std::string_view text, TextStyle look) {
  const std::string safe = replace_all(inert(text), "\n", "⏎");
  for (bool first = true; const std::string_view part : split(safe, '\t')) {
    const std::size_t gap = std::exchange(first, false) ? 0 : tab_stop - (width_ % tab_stop);
    append(std::string(gap, ' '), look, gap);
    append(part, look, width_of(part));
  }
  return *this;
}

Line& Line::add(const Line& more) {
  for (const Span& span : more.spans_) append(span.text, span.look, 0, span.word);
  width_ += more.width_;
  return *this;
}

Line& Line::pad(std::size_t width) {
  if (width > width_) append(std::string(width - width_, ' '), {}, width - width_);
  return *this;
}

std::string Line::plain() const {
  std::string text;
  for (const Span& span : spans_) text += span.text;
  return text;
}

std::string Line::encode(bool colour) const {
  std::string bytes;
  for (const Span& span : spans_) {
    const std::string escape = escape_for(span.look, colour);
    if (!span.uri.empty()) bytes += fmt::format("\x1b]8;;{}\x1b\\", span.uri);
    bytes.append(escape).append(span.text).append(escape.empty() ? "" : "\x1b[m");
    if (!span.uri.empty()) bytes += "\x1b]8;;\x1b\\";
  }
  return bytes;
}

Line Line::with_words() const {
  const std::string text = plain();
  const std::vector<std::string_view> words = link_candidates(text);
  if (words.empty()) return *this;
  Line marked;
  marked.width_ = width_;
  auto word = words.begin();
  const char* at = text.data();
  for (const Span& span : spans_)
    for (const char* end = at + span.text.size(); at < end;) {
      while (word != words.end() && word->data() + word->size() <= at) ++word;
      const bool inside = word != words.end() && word->data() <= at;
      const char* next =
          word == words.end() ? end : std::min(end, word->data() + (inside ? word->size() : 0));
      // A span that has a word already got it before the line was cut, so that one is whole.
      marked.append({at, next}, span.look, 0,
                    inside && span.word.empty() ? *word : std::string_view(span.word));
      at = next;
    }
  return marked;
}

Line Line::linked(const LinkTarget& target_of) const {
  Line line = with_words();
  for (Span& span : line.spans_)
    for (const char c : span.word.empty() ? "" : target_of(span.word))
      span.uri += c > ' ' && c < 0x7F ? std::string(1, c)
                                      : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return line;
}

std::vector<Line::Cell> Line::cells() const {
  std::vector<Cell> all;
  for (const Span& span : spans_)
    for (std::string_view rest = span.text; !rest.empty();) {
      const Glyph glyph = first_glyph(rest);
      all.push_back({rest.substr(0, glyph.bytes), span.look, glyph.columns, span.word});
      rest.remove_prefix(glyph.bytes);
    }
  return all;
}

Lines Line::wrap(std::size_t width, Break at) const {
  if (width_ <= width) return {*this};
  const Line marked = with_words();
  const std::vector<Cell> all = marked.cells();
  const bool by_words = at == Break::between_words;
  const auto is_space = [](const Cell& cell) { return cell.text == " "; };
  Lines rows;
  for (std::span rest(all); !rest.empty();) {
    std::size_t count = 1;
    for (std::size_t used = rest[0].columns;
         count < rest.size() && (used += rest[count].columns) <= width;)
      ++count;
    if (by_words && count < rest.size()) {
      // Scripts with wide characters use no spaces, so a line may break after any wide character.
      std::size_t gap = count;
      while (gap > 0 && !is_space(rest[gap]) && rest[gap - 1].columns < 2) --gap;
      if (!std::ranges::all_of(rest.first(gap), is_space)) count = gap;
    }
    Line& row = rows.emplace_back();
    for (const Cell& cell : rest.first(count))
      row.append(cell.text, cell.look, cell.columns, cell.word);
    rest = rest.subspan(count);
    while (by_words && !rest.empty() && is_space(rest[0])) rest = rest.subspan(1);
  }
  return rows;
}

Line Line::clip(std::size_t width) const {
  if (width_ <= width) return *this;
  Line start;
  // A clipped address gets no link, since the user cannot see where it leads.
  for (const Cell& cell : cells()) {
    if (start.width_ + cell.columns >= width) break;
    start.append(cell.text, cell.look, cell.columns);
  }
  return width == 0 ? start : start.add("…", {.dim = true});
}

void append(Lines& lines, Lines more) { std::ranges::move(more, std::back_inserter(lines)); }

Lines indent(Lines lines, const Line& first, const Line& rest) {
  for (Line& line : lines) {
    const Line& margin = &line == lines.data() ? first : rest;
    if (!line.empty() || !trim(margin.plain()).empty()) line = Line(margin).add(line);
  }
  return lines;
}

Lines hanging(const Line& mark, std::string_view text, TextStyle look, std::size_t width) {
  Lines rows;
  for (std::string_view line : split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    append(rows, Line(line, look).wrap(room_in(width, mark.width())));
  }
  return indent(std::move(rows), mark, Line().pad(mark.width()));
}

}  // namespace rein::term
