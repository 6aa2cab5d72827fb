#include "base/text.hpp"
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
      if (!result.text.empty()) ui.transcript.add(DiffBlock{result.text});
      return;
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
  if (response.id.name == "help") show_terminal_help(ui);
}

}  // namespace rein::terminal
