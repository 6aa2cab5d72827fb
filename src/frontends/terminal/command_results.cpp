#include "base/text.hpp"
#include "frontends/terminal/diff_view.hpp"
#include "frontends/terminal/slash_commands.hpp"

namespace rein::terminal {
namespace {

void show_table(UiState& ui, const std::vector<Item>& items) {
  TableBlock table;
  for (const Item& item : items) table.rows.emplace_back(item.label, excerpt(item.detail, 1000));
  if (!items.empty()) ui.transcript.add(std::move(table));
}

void show_verbatim(UiState& ui, std::string_view text) {
  Lines lines;
  for (const std::string_view line : split_lines(text)) lines.emplace_back(line);
  if (!lines.empty()) ui.transcript.add_lines(std::move(lines));
}

void offer_choices(UiState& ui, const std::string& name, const std::vector<Item>& items) {
  if (items.empty()) return;
  ui.picker = make_picker("/" + name, items, [&ui, name](const std::string& key) {
    ui.send(command::Request{command::Slash{fmt::format("/{} {}", name, key)}});
  });
}

/// A diff that is taller than the screen goes to the pager, unless that would take keys away from
/// what the user is doing.
void show_diff(UiState& ui, const std::string& diff) {
  if (diff.empty()) return;
  constexpr std::size_t rows_below = 6;
  const term::Size size = ui.screen.size();
  Lines rows;
  for (const Line& line : render_diff(diff))
    append(rows, line.wrap(size.columns, Line::Break::anywhere));
  const bool paged = rows.size() + rows_below > size.rows && ui.composer.empty() && !ui.picker;
  ui.transcript.add(DiffBlock{diff, paged});
  if (paged) ui.screen.open_viewer(std::move(rows), Pager::Start::top);
}

/// Offers the undone prompt in the form in which it would run again. A draft comes first.
void offer_undone(UiState& ui, command::Prompt prompt) {
  if (!ui.composer.empty()) return;
  if (prompt.task)
    prompt.text.insert(0, "/task ");
  else if (is_slash_command(prompt.text) || prompt.text.starts_with('!'))
    prompt.text.insert(0, " ");
  ui.composer.offer(std::move(prompt));
}

void show_result(UiState& ui, const std::string& name, const CommandResult& result) {
  switch (result.view) {
    case ResultView::none:
      return;
    case ResultView::message:
    case ResultView::change:
      return ui.say(result.text);
    case ResultView::rewind:
      ui.transcript.forget_todos();
      return ui.transcript.add(NoticeBlock{result.text, look::accent});
    case ResultView::markdown:
      return ui.transcript.add(TextBlock{result.text});
    case ResultView::diff:
      return show_diff(ui, result.text);
    case ResultView::verbatim:
      return show_verbatim(ui, result.text);
    case ResultView::list:
      return show_table(ui, result.items);
    case ResultView::choices:
      return offer_choices(ui, name, result.items);
    case ResultView::passages:
      for (const Item& item : result.items) ui.transcript.add(QuoteBlock{item.label, item.detail});
      if (!result.text.empty()) ui.show_error({result.text});
      return;
  }
}

}  // namespace

void present(UiState& ui, const event::Response& response) {
  const CommandResult& result = response.result;
  // Another client's command matters only if it has changed the session.
  if (!response.id.token.empty() && !result.changes_session()) return;
  if (!response.error.message.empty()) return ui.show_error(response.error);
  if (!result.entries.empty()) ui.transcript.replay(result.entries);
  show_result(ui, response.id.name, result);
  if (!result.note.empty()) ui.say(result.note);
  if (response.id.name == "undo" && response.id.token.empty() && result.undone)
    offer_undone(ui, *result.undone);
  if (response.id.name == "help") show_terminal_help(ui);
}

}  // namespace rein::terminal
