#include "frontends/terminal/editor.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/term/text_width.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::terminal {
namespace {

constexpr std::size_t most_undo_steps = 200;

/// A cursor motion, the keys that perform it, and the keys that delete the text it moves over.
struct Binding {
  std::string_view motion;
  std::string_view moves;
  std::string_view deletes;
};
constexpr auto bindings = std::to_array<Binding>({
    {"back", "left ctrl+b", "backspace shift+backspace"},
    {"forward", "right ctrl+f", "delete ctrl+d"},
    {"word back", "alt+b alt+left ctrl+left", "alt+backspace ctrl+backspace"},
    {"word forward", "alt+f alt+right ctrl+right", "alt+d ctrl+delete"},
    {"space back", "", "ctrl+w"},
    {"line start", "home ctrl+a", "ctrl+u"},
    {"line end", "end ctrl+e", "ctrl+k"},
    {"start", "ctrl+home alt+<", ""},
    {"end", "ctrl+end alt+>", ""},
});

bool in_word(unsigned char c) { return std::isalnum(c) != 0 || c > 0x7F; }
bool in_field(unsigned char c) { return std::isspace(c) == 0; }

/// Returns the length of a run of characters that are not `inside`, plus the following run that
/// are.
template <class Iterator>
std::size_t word_length(const Iterator& from, const Iterator& end, bool (*inside)(unsigned char)) {
  return static_cast<std::size_t>(std::find_if_not(std::find_if(from, end, inside), end, inside) -
                                  from);
}

/// Shows every tab as four columns, so that a glyph's width does not depend on its position.
Line shown(std::string_view text) { return Line(replace_all(text, "\t", "    ")); }

std::size_t columns_of(std::string_view glyph) {
  return glyph.size() == 1 && glyph[0] >= ' ' && glyph[0] != 0x7F ? 1 : shown(glyph).width();
}

struct EditorRow {
  std::size_t start = 0;
  std::size_t end = 0;
};

/// Wraps `text` into rows, leaving one column in each for the cursor.
std::vector<EditorRow> rows_of(std::string_view text, std::size_t width) {
  std::vector<EditorRow> rows{{}};
  std::size_t column = 0;
  std::size_t after_space = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view glyph = text.substr(at, term::first_glyph(text.substr(at)).bytes);
    if (glyph == "\n") {
      ++at;
      rows.push_back({at, at});
      column = 0;
    } else if (column += columns_of(glyph); column >= width && at > rows.back().start) {
      if (after_space > rows.back().start) at = after_space;
      rows.back().end = at;
      rows.push_back({at, at});
      column = 0;
    } else {
      rows.back().end = at += glyph.size();
      if (glyph == " ") after_space = at;
    }
  }
  return rows;
}

term::Point place_of(std::size_t cursor, std::string_view text,
                     const std::vector<EditorRow>& rows) {
  const auto row = std::ranges::upper_bound(rows, cursor, {}, &EditorRow::start) - 1;
  return {static_cast<std::size_t>(row - rows.begin()),
          shown(text.substr(row->start, cursor - row->start)).width()};
}

}  // namespace

void Editor::replace(std::size_t from, std::size_t to, std::string_view text, bool new_step) {
  if (new_step) earlier_.push_back(now_);
  if (earlier_.size() > most_undo_steps) earlier_.erase(earlier_.begin());
  const std::string valid = replace_all(utf8::repair(text), "\r\n", "\n");
  now_.text.replace(from, to - from, valid);
  now_.cursor = from + valid.size();
  last_step_ = Step::other;
}

std::size_t Editor::target_of(std::string_view motion) const {
  const std::size_t at = now_.cursor;
  const std::string_view before = before_cursor();
  const std::string_view after = std::string_view(now_.text).substr(at);
  if (motion == "back") return at - term::last_glyph_bytes(before);
  if (motion == "forward") return at + term::first_glyph(after).bytes;
  if (motion == "word back") return at - word_length(before.rbegin(), before.rend(), in_word);
  if (motion == "space back") return at - word_length(before.rbegin(), before.rend(), in_field);
  if (motion == "word forward") return at + word_length(after.begin(), after.end(), in_word);
  if (motion == "line start") return before.rfind('\n') + 1;
  if (motion == "line end") return at + std::min(after.find('\n'), after.size());
  return motion == "start" ? 0 : now_.text.size();
}

/// Consecutive kills accumulate, so that one yank restores all of them.
void Editor::kill_to(std::size_t end, bool adds) {
  const auto [from, to] = std::minmax({end, now_.cursor});
  if (!adds) killed_.clear();
  killed_.insert(end < now_.cursor ? 0 : killed_.size(), now_.text, from, to - from);
  replace(from, to, "");
  last_step_ = Step::killing;
}

void Editor::transpose() {
  const std::size_t end = target_of("forward");
  const std::string_view text = std::string_view(now_.text).substr(0, end);
  const std::size_t middle = end - term::last_glyph_bytes(text);
  const std::size_t start = middle - term::last_glyph_bytes(text.substr(0, middle));
  replace(start, end, std::string(text.substr(middle)).append(text, start, middle - start));
}

bool Editor::change_row(bool up, std::size_t width) {
  const std::string_view text = now_.text;
  const std::vector<EditorRow> rows = rows_of(text, width);
  const term::Point place = place_of(now_.cursor, text, rows);
  if (place.row == (up ? 0 : rows.size() - 1)) return false;
  const std::size_t target = up ? place.row - 1 : place.row + 1;
  // The end of a row that wraps is the start of the next.
  const std::size_t last = target + 1 < rows.size() ? rows[target + 1].start - 1 : text.size();
  now_.cursor = rows[target].start;
  for (std::size_t column = 0; column < place.column;) {
    const std::size_t next = target_of("forward");
    if (next == now_.cursor || next > last) break;
    column += columns_of(text.substr(now_.cursor, next - now_.cursor));
    now_.cursor = next;
  }
  return true;
}

bool Editor::handle(const term::Key& key, std::size_t width) {
  const Step last = std::exchange(last_step_, Step::other);
  if (key.kind != term::Key::Kind::named) {
    replace(now_.cursor, now_.cursor, key.text, last != Step::typing || key.text == " ");
    last_step_ = Step::typing;
    return true;
  }
  for (const Binding& binding : bindings) {
    if (!key.is(binding.moves) && !key.is(binding.deletes)) continue;
    std::size_t target = target_of(binding.motion);
    if (key.is("ctrl+k") && target == now_.cursor) target = target_of("forward");
    if (key.is(binding.moves))
      now_.cursor = target;
    else if (is_among(binding.motion, "back forward"))
      replace(std::min(target, now_.cursor), std::max(target, now_.cursor), "");
    else if (target != now_.cursor)
      kill_to(target, last == Step::killing);
    return true;
  }
  if (key.is("up ctrl+p down ctrl+n")) return change_row(key.is("up ctrl+p"), width);
  if (key.is("ctrl+y")) insert(killed_);
  if (key.is("ctrl+t")) transpose();
  if (key.is("ctrl+_") && !earlier_.empty()) {
    now_ = std::move(earlier_.back());
    earlier_.pop_back();
  }
  return key.is("ctrl+y ctrl+t ctrl+_");
}

LiveArea Editor::render(const Line& mark, std::size_t width, std::size_t height) const {
  const std::string_view text = now_.text;
  const std::vector<EditorRow> rows = rows_of(text, term::room_in(width, mark.width()));
  const term::Point place = place_of(now_.cursor, text, rows);
  const std::size_t count = std::clamp<std::size_t>(height, 1, rows.size());
  const std::size_t first =
      std::min(place.row - std::min(place.row, count / 2), rows.size() - count);
  LiveArea frame{.cursor = term::Point{place.row - first, mark.width() + place.column}};
  for (std::size_t at = first; at < first + count; ++at) {
    Line margin = at == 0 ? mark : Line();
    if (at == first && at > 0) margin = Line("↑", look::quiet);
    if (at + 1 == first + count && at + 1 < rows.size() && at > 0) margin = Line("↓", look::quiet);
    frame.lines.push_back(
        margin.pad(mark.width())
            .add(shown(text.substr(rows[at].start, rows[at].end - rows[at].start))));
  }
  return frame;
}

}  // namespace rein::terminal
