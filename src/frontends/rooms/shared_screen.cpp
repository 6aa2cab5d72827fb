#include "frontends/rooms/shared_screen.hpp"

#include <utf8proc.h>
#include <vterm.h>

#include <algorithm>
#include <span>

#include "base/limits.hpp"
#include "base/term/styled_line.hpp"

namespace rein::rooms {
namespace {

constexpr std::string_view save_cursor = "\0337";
constexpr std::string_view restore_cursor = "\0338";
constexpr std::size_t most_scrolled = 200;
constexpr std::size_t most_inserted = 64 * limits::kib;

VTermPos cursor_of(VTerm* terminal) {
  VTermPos cursor{};
  vterm_state_get_cursorpos(vterm_obtain_state(terminal), &cursor);
  return cursor;
}

std::string colour_of(const VTermColor& colour, int base) {
  if (VTERM_COLOR_IS_DEFAULT_FG(&colour) || VTERM_COLOR_IS_DEFAULT_BG(&colour)) return {};
  if (VTERM_COLOR_IS_INDEXED(&colour)) return fmt::format(";{};5;{}", base, colour.indexed.idx);
  return fmt::format(";{};2;{};{};{}", base, colour.rgb.red, colour.rgb.green, colour.rgb.blue);
}

std::string style_of(const VTermScreenCell& cell) {
  const VTermScreenCellAttrs is = cell.attrs;
  std::string codes;
  for (const auto& [on, code] : {std::pair<bool, const char*>(is.bold != 0, ";1"),
                                 {is.italic != 0, ";3"},
                                 {is.underline != 0, ";4"},
                                 {is.reverse != 0, ";7"},
                                 {is.strike != 0, ";9"}})
    if (on) codes += code;
  return codes + colour_of(cell.fg, 38) + colour_of(cell.bg, 48);
}

/// Returns the current text attributes as a cell.
VTermScreenCell pen_of(VTerm* terminal) {
  const auto read = [&](VTermAttr attribute) {
    VTermValue value{};
    vterm_state_get_penattr(vterm_obtain_state(terminal), attribute, &value);
    return value;
  };
  VTermScreenCell pen{};
  pen.attrs.bold = read(VTERM_ATTR_BOLD).boolean != 0;
  pen.attrs.italic = read(VTERM_ATTR_ITALIC).boolean != 0;
  pen.attrs.underline = read(VTERM_ATTR_UNDERLINE).number != 0;
  pen.attrs.reverse = read(VTERM_ATTR_REVERSE).boolean != 0;
  pen.attrs.strike = read(VTERM_ATTR_STRIKE).boolean != 0;
  pen.fg = read(VTERM_ATTR_FOREGROUND).color;
  pen.bg = read(VTERM_ATTR_BACKGROUND).color;
  return pen;
}

void append_character(std::string& text, std::uint32_t code) {
  if (code < ' ' || (code >= 0x7F && code < 0xA0) || (code >= 0xD800 && code < 0xE000) ||
      code > 0x10FFFF)
    code = 0xFFFD;
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(
      bytes.begin(),
      bytes.begin() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data()));
}

std::string render(std::span<const VTermScreenCell> cells) {
  std::string text;
  std::string style;
  std::size_t kept = 0;  // The length of `text` without trailing blanks.
  for (std::size_t at = 0; at < cells.size(); at += cells[at].width > 1 ? 2 : 1) {
    const VTermScreenCell& cell = cells[at];
    if (std::string next = style_of(cell); next != style)
      text += "\x1b[0" + (style = std::move(next)) + "m";
    if (cell.chars[0] == 0) text += ' ';
    for (const std::uint32_t code : cell.chars) {
      if (code == 0) break;
      append_character(text, code);
    }
    if (cell.chars[0] != 0 || !style.empty()) kept = text.size();
  }
  return text.erase(kept);
}

}  // namespace

struct SharedScreen::Callbacks {
  static SharedScreen& of(void* self) { return *static_cast<SharedScreen*>(self); }

  static constexpr VTermScreenCallbacks all{
      .damage =
          [](VTermRect area, void* self) {
            std::vector<bool>& damaged = of(self).damaged_;
            for (int row = std::max(area.start_row, 0);
                 row < area.end_row && row < std::ssize(damaged); ++row)
              damaged[static_cast<std::size_t>(row)] = true;
            return 1;
          },
      .settermprop =
          [](VTermProp property, VTermValue* value, void* self) {
            if (property == VTERM_PROP_CURSORVISIBLE) of(self).cursor_shown_ = value->boolean != 0;
            if (property == VTERM_PROP_ALTSCREEN) of(self).whole_screen_ = value->boolean != 0;
            return 1;
          },
      .sb_pushline =
          [](int columns, const VTermScreenCell* cells, void* self) {
            std::vector<std::string>& scrolled = of(self).scrolled_;
            if (scrolled.size() < most_scrolled)
              scrolled.push_back(render({cells, static_cast<std::size_t>(columns)}));
            return 1;
          }};
};

SharedScreen::SharedScreen()
    : terminal_(vterm_new(size_.rows, size_.columns), vterm_free),
      damaged_(static_cast<std::size_t>(size_.rows)) {
  vterm_set_utf8(terminal_.get(), 1);
  vterm_output_set_callback(
      terminal_.get(),
      [](const char* bytes, std::size_t size, void* self) {
        Callbacks::of(self).answers_.append(bytes, size);
      },
      this);
  VTermScreen* screen = vterm_obtain_screen(terminal_.get());
  vterm_screen_set_callbacks(screen, &Callbacks::all, this);
  vterm_screen_enable_altscreen(screen, 1);
  vterm_screen_reset(screen, 1);
  write(save_cursor);
}

SharedScreen::~SharedScreen() = default;

/// Also resets the cursor, the saved cursor and the scrolling region, which libvterm 0.1 would
/// leave out of bounds.
void SharedScreen::resize(ScreenSize size) {
  const auto back_to = [&](VTermPos place) {
    return fmt::format("\x1b[{};{}H", place.row + 1, place.col + 1);
  };
  const VTermPos cursor = cursor_of(terminal_.get());
  const bool shown = cursor_shown_;
  const std::string style = style_of(pen_of(terminal_.get()));
  write(restore_cursor);
  const VTermPos saved = cursor_of(terminal_.get());
  write("\x1b[?6l\x1b[r");
  size_ = size;
  damaged_.assign(static_cast<std::size_t>(size.rows), true);
  vterm_set_size(terminal_.get(), size.rows, size.columns);
  write(fmt::format("{}{}{}\x1b[?25{}", back_to(saved), save_cursor, back_to(cursor),
                    shown ? 'h' : 'l'));
  write(EscapeFilter().pass(fmt::format("\x1b[0{}m", style)));
}

void SharedScreen::write(std::string_view safe) {
  // Write in chunks, because libvterm's stack use grows with the size of the input.
  for (std::size_t at = 0; at < safe.size(); at += 4096)
    vterm_input_write(terminal_.get(), &safe[at], std::min<std::size_t>(4096, safe.size() - at));
}

std::string SharedScreen::feed(std::string_view bytes) {
  answers_.clear();
  write(filter_.pass(bytes));
  flush_inserted();
  return std::exchange(answers_, {});
}

std::string SharedScreen::keys(std::string_view bytes) {
  constexpr std::string_view finals = "ABCDHF";
  constexpr std::array cursor_keys{VTERM_KEY_UP,   VTERM_KEY_DOWN, VTERM_KEY_RIGHT,
                                   VTERM_KEY_LEFT, VTERM_KEY_HOME, VTERM_KEY_END};
  answers_.clear();
  while (!bytes.empty()) {
    // Paste markers reach only a program that has enabled bracketed paste.
    if (const bool starts = bytes.starts_with(paste_start);
        starts || bytes.starts_with(paste_end)) {
      (starts ? vterm_keyboard_start_paste : vterm_keyboard_end_paste)(terminal_.get());
      bytes.remove_prefix(paste_start.size());
      continue;
    }
    const std::size_t key = bytes.size() >= 3 && bytes.starts_with("\x1b[")
                                ? finals.find(bytes[2])
                                : std::string_view::npos;
    if (key == std::string_view::npos)
      answers_ += bytes[0];
    else
      vterm_keyboard_key(terminal_.get(), cursor_keys.at(key), VTERM_MOD_NONE);
    bytes.remove_prefix(key == std::string_view::npos ? 1 : 3);
  }
  return std::exchange(answers_, {});
}

void SharedScreen::insert(std::string_view text, std::string_view colours) {
  inserted_ += fmt::format("\x1b[0{}m{}\x1b[0m\r\n", colours, term::Line(text).plain());
  if (inserted_.size() > most_inserted)
    inserted_.erase(0, inserted_.find('\n', inserted_.size() - most_inserted) + 1);
  flush_inserted();
}

void SharedScreen::flush_inserted() {
  if (inserted_.empty() || whole_screen_) return;
  const VTermPos cursor = cursor_of(terminal_.get());
  const std::string prompt = row(cursor.row);
  write(EscapeFilter().pass(fmt::format("\r\x1b[0m\x1b[J{}{}\x1b[0m\x1b[{}G",
                                        std::exchange(inserted_, {}), prompt, cursor.col + 1)));
}

std::string SharedScreen::row(int number) const {
  std::vector<VTermScreenCell> cells(static_cast<std::size_t>(size_.columns));
  for (int column = 0; VTermScreenCell & cell : cells)
    vterm_screen_get_cell(vterm_obtain_screen(terminal_.get()), {number, column++}, &cell);
  return render(cells);
}

json::Object SharedScreen::message(const std::vector<bool>& rows) const {
  json::Array lines;
  for (int number = 0; number < size_.rows; ++number)
    lines.push_back(rows[static_cast<std::size_t>(number)] ? json::Value(row(number))
                                                           : json::Value());
  const VTermPos cursor = cursor_of(terminal_.get());
  json::Object fields{{"type", "screen"}, {"columns", size_.columns}, {"rows", std::move(lines)}};
  if (cursor_shown_) fields["cursor"] = json::Array{cursor.row, cursor.col};
  return fields;
}

json::Object SharedScreen::whole() const { return message(std::vector(damaged_.size(), true)); }

json::Object SharedScreen::changes() {
  json::Object fields = scrolled_.empty() ? message(damaged_) : whole();
  if (!scrolled_.empty()) fields["scrolled"] = json::strings(std::exchange(scrolled_, {}));
  damaged_.assign(damaged_.size(), false);
  return fields;
}

}  // namespace rein::rooms
