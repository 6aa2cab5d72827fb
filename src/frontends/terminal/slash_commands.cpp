#include "frontends/terminal/slash_commands.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::terminal {
namespace {

Result<> leave_for(UiState& ui, TerminalExit departure) {
  if (ui.options.attached)
    return fail("an attached terminal stays with its session", "Leave, and run `rein attach ID`.");
  if (ui.status_line.busy()) return fail("the agent is at work", "Wait, or press esc first.");
  departure.state = ui.status_line.state();
  ui.departure = std::move(departure);
  return {};
}

Result<> resume(UiState& ui, const std::string& wanted) {
  if (!wanted.empty() || ui.options.attached)
    return leave_for(ui, {TerminalExit::Kind::resume, wanted});
  std::vector<Item> items = ui.options.sessions();
  if (items.empty()) return fail("this folder has no other session");
  ui.picker = make_picker("Resume", std::move(items), [&ui](const std::string& id) {
    if (const auto left = leave_for(ui, {TerminalExit::Kind::resume, id}); !left)
      ui.show_error(left.error());
  });
  return {};
}

Result<> fork(UiState& ui, const std::string& /*arguments*/) {
  if (!ui.options.stored)
    return fail("--no-session keeps nothing to fork", "/undo and /tree still work.");
  return leave_for(ui, {TerminalExit::Kind::fork});
}

Result<> exit(UiState& ui, const std::string& /*arguments*/) {
  ui.departure.emplace();
  return {};
}

Result<> detach(UiState& ui, const std::string& /*arguments*/) {
  if (ui.options.detach) REIN_TRY(ui.options.detach());
  ui.departure = {TerminalExit::Kind::detach};
  return {};
}

struct TerminalCommand {
  CommandInfo info;
  Result<> (*run)(UiState&, const std::string& arguments);
};

std::span<const TerminalCommand> terminal_commands() {
  static const std::vector<TerminalCommand> all{
      {{"resume", "[ID]", "Go on with another session"}, resume},
      {{"fork", "", "Go on in a copy of this session"}, fork},
      {{"detach", "", "Leave, and let the session go on"}, detach},
      {{"exit", "", "Leave"}, exit},
  };
  return all;
}

}  // namespace

void refresh_commands(UiState& ui) {
  ui.commands = ui.session.commands();
  for (const TerminalCommand& one : terminal_commands()) ui.commands.push_back(one.info);
  std::vector<Item> items;
  items.reserve(ui.commands.size());
  for (const CommandInfo& one : ui.commands)
    items.push_back({"/" + lower(one.name), one.item().label, excerpt(one.summary, 100)});
  ui.composer.set_commands(std::move(items));
}

Result<> run_command(UiState& ui, command::Slash typed) {
  auto [name, arguments] = split_command(typed.text);
  if (name == "quit") name = "exit";
  for (const TerminalCommand& one : terminal_commands()) {
    if (one.info.name != name) continue;
    REIN_TRY(one.info.check(arguments));
    ui.transcript.add(UserBlock{typed.text});
    return one.run(ui, arguments);
  }
  REIN_TRY(ui.session.send(command::Request{typed}));
  const auto known =
      std::ranges::find(ui.commands, name, [](const CommandInfo& one) { return lower(one.name); });
  // A command that starts a prompt shows as that prompt.
  if (known == ui.commands.end() || known->when == Timing::as_prompt) return {};
  ui.transcript.add(UserBlock{typed.text});
  const bool only_lists = arguments.empty() && !known->usage.empty();
  if (!ui.status_line.busy() || only_lists) return {};
  if (known->when == Timing::between_steps) ui.say("Queued until this step ends.");
  if (known->when == Timing::after_run) ui.say("Queued until this run ends. Esc stops the run.");
  return {};
}

void show_terminal_help(UiState& ui) {
  TableBlock own;
  for (const TerminalCommand& one : terminal_commands())
    own.rows.emplace_back(one.info.item().label, one.info.summary);
  ui.transcript.add(std::move(own));
  ui.transcript.add(
      TableBlock{{{"enter", "Send; while the agent works, steer its next step"},
                  {"tab", "Complete; while the agent works, queue for later"},
                  {"alt+enter, ctrl+j", "Start a new line"},
                  {"up, ctrl+r", "Take back a waiting prompt; browse or search the history"},
                  {"esc", "Interrupt"},
                  {"ctrl+\\", "In a room: the same as /panic"},
                  {"shift+tab", "Turn plan mode on or off"},
                  {"ctrl+o", "Show everything unfolded"},
                  {"ctrl+g", "Write in $EDITOR"},
                  {"ctrl+x", "Open a folded paste"},
                  {"ctrl+v", "Paste an image"},
                  {"@FILE", "Name a file, or attach an image"},
                  {"!COMMAND", "Run it in your own shell; with !! the model is not told"},
                  {"ctrl+d", "Leave"}}});
}

}  // namespace rein::terminal
