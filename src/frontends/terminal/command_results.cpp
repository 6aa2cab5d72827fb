#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "frontends/terminal/slash_commands.hpp"
#include "storage/session_export.hpp"

namespace rein::terminal {
namespace {

using event::Response;

Result<std::string> write_export(const SessionInfo& session, const Response& response) {
  const std::string& name = response.request.text;
  std::string path = REIN_TRY(os::resolve(os::expand_home(name), session.cwd));
  if (os::exists(path)) return fail(fmt::format("{} exists already", name), "Give another name.");
  const storage::SessionHeader header{session.id, session.cwd};
  const std::string form = lower(name.substr(name.rfind('.') + 1));
  REIN_TRY(os::replace_file(
      path, form == "jsonl"           ? storage::as_session_file(header, response.entries)
            : form.starts_with("htm") ? storage::as_html(header, response.entries)
                                      : storage::as_markdown(header, response.entries)));
  return path;
}

void show_messages(UiState& ui, const Response& response) {
  if (response.request.text.empty()) return ui.transcript.replay(response.entries);
  const auto path = write_export(ui.session.info(), response);
  path ? ui.say(fmt::format("Wrote {}.", *path)) : ui.complain(path.error());
}

void list(UiState& ui, const Response& response, const char* if_none) {
  TableBlock terms;
  for (const Item& item : response.items) terms.rows.emplace_back(item.label, item.detail);
  terms.rows.empty() ? ui.say(if_none) : ui.transcript.add(std::move(terms));
}

/// Not wrapped: a link must stay whole, and a QR code square.
Lines as_lines(std::string_view text) {
  Lines lines;
  for (const std::string_view line : split_lines(text)) lines.emplace_back(line);
  return lines;
}

void show_hits(UiState& ui, const Response& response) {
  for (const Item& item : response.items) ui.transcript.add(QuoteBlock{item.label, item.detail});
  if (response.items.empty())
    ui.say(fmt::format("Nothing was found for “{}”.", response.request.text));
  if (!response.text.empty()) ui.complain({response.text});
}

void pick(UiState& ui, const Response& response, const char* title, Errand next,
          const char* if_none) {
  if (response.items.empty()) return ui.say(if_none);
  ui.picker = make_picker(title, response.items, [&ui, next](const std::string& key) {
    ui.send(command::Request{next, key});
  });
}

}  // namespace

void present(UiState& ui, const Response& response) {
  const bool own = response.request.token.empty();
  // Another client's matters only if it has changed the session.
  if (!own && (response.request.errand < Errand::model || !response.error.message.empty())) return;
  if (!response.error.message.empty()) return ui.complain(response.error);
  switch (response.request.errand) {
    case Errand::messages:
      return show_messages(ui, response);
    case Errand::tools:
      return list(ui, response, "The model has no tools.");
    case Errand::hooks:
      return list(ui, response, "There are no hooks. `rein init hook` writes one.");
    case Errand::skills:
      return list(ui, response, "There are no skills. Add one as .agents/skills/NAME/SKILL.md.");
    case Errand::models:
      return pick(ui, response, "Model", Errand::model,
                  "No model is listed. Name one: /model NAME");
    case Errand::tree:
      return pick(ui, response, "Go to the end of", Errand::go_to, "There is no turn yet.");
    case Errand::diff:
      return response.text.empty() ? ui.say("No file has changed.")
                                   : ui.transcript.add(DiffBlock{response.text});
    case Errand::memory:
    case Errand::docs:
      return show_hits(ui, response);
    case Errand::aside:
      ui.transcript.add(TextBlock{response.text});
      return ui.say("The model will not remember this.");
    case Errand::advice:
    case Errand::note:
    case Errand::call:
      return;
    case Errand::command:
      if (is_room_command(split_command(response.request.text).name) && !response.text.empty())
        ui.transcript.add_lines(as_lines(response.text));
      return;
    case Errand::model:
    case Errand::reload:
      return ui.say(response.text);
    case Errand::undo:
    case Errand::retry:
    case Errand::redo:
    case Errand::go_to:
      ui.transcript.forget_todos();
      ui.transcript.add(NoticeBlock{response.text, look::accent});
      if (own && response.request.errand == Errand::retry) ui.send(*response.prompt);
      return;
  }
}

}  // namespace rein::terminal
