#include "frontends/terminal/extension_ui.hpp"

#include "base/term/ansi_text.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::terminal {
namespace {

constexpr std::size_t most_notes = 50;
constexpr std::size_t most_bytes = 16'384;
constexpr std::size_t longest_paste = 200;  // Each key is one frame, and the frame queue is short.

TextStyle look_of(const event::Note& note) {
  if (note.level == Level::info) return note.success ? look::good : TextStyle();
  return note.level == Level::warn ? look::warning : look::bad;
}

Lines wrapped(std::string_view text, TextStyle look, std::size_t width) {
  Lines lines;
  for (const std::string_view line : split(utf8::head(text, most_bytes), '\n'))
    append(lines, term::coloured(line, look).wrap(width));
  return lines;
}

void cut_to(Lines& lines, std::size_t rows) {
  if (lines.size() <= rows) return;
  lines.resize(rows);
  lines.back() = Line("… the window is too small for the rest", look::quiet);
}

}  // namespace

void ExtensionUi::show(const Event& event) {
  std::visit(Match{[&](const event::Note& note) {
                     notes_.push_back(note);
                     if (notes_.size() > most_notes) notes_.pop_front();
                   },
                   [&](const event::NotesCleared& cleared) {
                     std::erase_if(notes_, [&](const event::Note& note) {
                       return note.extension == cleared.extension;
                     });
                   },
                   [&](const event::UserPromptSubmit&) {
                     std::erase_if(notes_, [](const event::Note& note) { return !note.lasting; });
                   },
                   [&](const event::Panel& panel) {
                     panel_ = panel.open ? std::optional(panel) : std::nullopt;
                   },
                   [](const auto&) {}},
             event);
}

Lines ExtensionUi::notes(term::Size size) const {
  const std::size_t rows = std::max<std::size_t>(size.rows / (panel_ ? 6 : 2), 1);
  Lines all;
  for (auto note = notes_.rbegin(); note != notes_.rend() && all.size() < rows; ++note) {
    const Line mark =
        Line(fmt::format("[{}] ", note->extension), look::quiet).clip(size.columns / 2);
    Lines lines = indent(
        wrapped(trim(note->message), look_of(*note), term::room_in(size.columns, mark.width())),
        mark, Line().pad(mark.width()));
    if (!all.empty() && all.size() + lines.size() > rows) break;
    cut_to(lines, rows);
    all.insert(all.begin(), lines.begin(), lines.end());
  }
  return all;
}

Lines ExtensionUi::panel(term::Size size) const {
  const std::size_t rows = term::room_in(size.rows, 7 + (size.rows / 6));
  Lines body;
  for (const std::string& line : panel_->lines)
    if (body.size() <= rows) append(body, wrapped(line, {}, size.columns));
  cut_to(body, rows);
  Lines lines{term::coloured(panel_->title, look::chosen)
                  .add(panel_->title.empty() ? "" : " · ", look::quiet)
                  .add(panel_->extension, look::quiet)
                  .clip(size.columns)};
  append(lines, std::move(body));
  lines.push_back(
      term::coloured(panel_->footer.empty() ? "esc closes" : panel_->footer, look::quiet)
          .clip(size.columns));
  return lines;
}

std::vector<command::PanelKey> panel_keys(const term::Key& key) {
  if (key.is("escape ctrl+c")) return {{"esc"}};
  if (key.kind == term::Key::Kind::named)
    return {{key.is("up down left right enter tab pageup pagedown home end backspace delete")
                 ? key.text
                 : "unknown"}};
  std::vector<command::PanelKey> keys;
  for (std::string_view rest = key.text; !rest.empty() && keys.size() < longest_paste;) {
    const std::size_t size = std::max<std::size_t>(utf8::char_length(rest), 1);
    keys.push_back({"rune", rest[0] == '\n' ? " " : std::string(rest.substr(0, size))});
    rest.remove_prefix(size);
  }
  return keys;
}

}  // namespace rein::terminal
