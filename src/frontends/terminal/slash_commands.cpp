#include "frontends/terminal/slash_commands.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rein::terminal {
namespace {

/// A command as it was typed: what follows its name, and the images that came with it.
using Rest = command::Prompt;

struct Builtin {
  std::string_view name;
  std::string_view operand;  ///< In brackets if it may be left out.
  std::string_view summary;
  Result<> (*run)(UiState&, Rest&&);  ///< Null if the session takes the line as it is.
};

template <Errand errand>
Result<> request(UiState& ui, Rest&& rest) {
  if (ui.status_line.busy())
    ui.say(errand < Errand::model ? "That comes after this step."
                                  : "That comes after this run; esc ends it now.");
  return ui.session.send(command::Request{errand, std::move(rest.text)});
}

Result<> model(UiState& ui, Rest&& rest) {
  return rest.text.empty() ? request<Errand::models>(ui, {})
                           : request<Errand::model>(ui, std::move(rest));
}

Result<> mode(UiState& ui, Rest&& rest) {
  if (const auto named = from_name<Mode>(lower(rest.text)))
    return ui.session.send(command::SetMode{*named});
  if (!rest.text.empty())
    return fail(fmt::format("there is no mode `{}`", rest.text),
                "The modes are ask, auto and yolo.");
  std::vector<Item> items{{"ask", "ask", "Ask before each change and command"},
                          {"auto", "auto", "Ask only for what the sandbox does not hold"},
                          {"yolo", "yolo", "Ask nothing"}};
  for (Item& item : items) item.current = item.key == name_of(ui.status_line.state().mode);
  ui.picker = make_picker("Mode", std::move(items), [&ui](const std::string& key) {
    ui.send(command::SetMode{*from_name<Mode>(key)});
  });
  return {};
}

Result<> plan(UiState& ui, Rest&& rest) {
  const bool on = !rest.text.empty() || !ui.status_line.state().planning;
  REIN_TRY(ui.session.send(command::SetPlanning{on}));
  ui.say(on ? "Plan mode is on: nothing changes until you accept a plan." : "Plan mode is off.");
  return rest.text.empty() ? Result<>() : ui.session.send(std::move(rest));
}

Result<> task(UiState& ui, Rest&& rest) {
  rest.task = true;
  rest.steer = false;
  return ui.session.send(std::move(rest));
}

Result<> compact(UiState& ui, Rest&& /*rest*/) { return ui.session.send(command::Compact{}); }

Result<> clear(UiState& ui, Rest&& /*rest*/) {
  ui.say("The conversation starts afresh. /tree leads back.");
  ui.transcript.forget_todos();
  return ui.session.send(command::Clear{});
}

Result<> leave_for(UiState& ui, TerminalExit departure) {
  if (ui.options.attached)
    return fail("an attached terminal stays with its session", "Leave, and run `rein attach ID`.");
  if (ui.status_line.busy()) return fail("the agent is at work", "Wait, or press esc first.");
  departure.state = ui.status_line.state();
  ui.departure = std::move(departure);
  return {};
}

Result<> resume(UiState& ui, Rest&& rest) {
  if (!rest.text.empty() || ui.options.attached)
    return leave_for(ui, {TerminalExit::Kind::resume, rest.text});
  std::vector<Item> items = ui.options.sessions();
  if (items.empty()) return fail("this folder has no other session");
  ui.picker = make_picker("Resume", std::move(items), [&ui](const std::string& id) {
    if (const auto left = leave_for(ui, {TerminalExit::Kind::resume, id}); !left)
      ui.complain(left.error());
  });
  return {};
}

Result<> fork(UiState& ui, Rest&& /*rest*/) {
  if (!ui.options.stored)
    return fail("--no-session keeps nothing to fork", "/undo and /tree still work.");
  return leave_for(ui, {TerminalExit::Kind::fork});
}

Result<> export_to(UiState& ui, Rest&& rest) {
  if (rest.text.empty()) rest.text = "md";
  if (is_among(lower(rest.text), "md html jsonl"))
    rest.text = fmt::format("rein-{}.{}", ui.session.info().id, lower(rest.text));
  if (!RE2::PartialMatch(rest.text, R"((?i)\.(md|markdown|html?|jsonl)$)"))
    return fail(fmt::format("the form of `{}` is not known", rest.text),
                "End its name in .md, .html or .jsonl.");
  return request<Errand::messages>(ui, std::move(rest));
}

Result<> agent(UiState& ui, Rest&& rest) {
  if (!rest.text.empty()) {
    if (ui.status_line.busy()) ui.say("That comes after this step.");
    return ui.session.send(command::Request{.errand = Errand::call, .call = agent_call(rest.text)});
  }
  TableBlock terms;
  for (const AgentSummary& one : ui.session.overview().agents)
    terms.rows.emplace_back(one.id, fmt::format("{} · {}", one.state, excerpt(one.task, 200)));
  terms.rows.empty() ? ui.say("There are no sub-agents yet.") : ui.transcript.add(std::move(terms));
  ui.say(
      "/agent [--background] [--worktree] [--name NAME] [--profile NAME] TASK starts one.\n"
      "/agent ID TEXT messages or resumes it; /agent wait ID and /agent stop ID do as they say.");
  return {};
}

Result<> usage(UiState& ui, Rest&& /*rest*/) {
  ui.transcript.add(ui.status_line.usage());
  return {};
}

Result<> exit(UiState& ui, Rest&& /*rest*/) {
  ui.departure.emplace();
  return {};
}

Result<> detach(UiState& ui, Rest&& /*rest*/) {
  if (ui.options.detach) REIN_TRY(ui.options.detach());
  ui.departure = {TerminalExit::Kind::detach};
  return {};
}

Result<> help(UiState& ui, Rest&& rest);

constexpr auto builtins = std::to_array<Builtin>({
    {"help", "", "Show the commands and the keys", help},
    {"model", "[NAME]", "Change the model or the profile", model},
    {"mode", "[MODE]", "Change how much rein asks", mode},
    {"plan", "[PROMPT]", "Only read, until you accept a plan", plan},
    {"task", "PROMPT", "Judge the end on the evidence", task},
    {"btw", "QUESTION", "Ask without adding to the history", request<Errand::aside>},
    {"agent", "[TASK]", "Give a task to a sub-agent, or list them", agent},
    {"diff", "", "Show how the files have changed", request<Errand::diff>},
    {"undo", "", "Take back the last prompt and its changes", request<Errand::undo>},
    {"redo", "", "Bring back what /undo took", request<Errand::redo>},
    {"retry", "", "Undo, and send the prompt again", request<Errand::retry>},
    {"tree", "", "Go to any turn, on any branch", request<Errand::tree>},
    {"compact", "", "Summarise the history to make room", compact},
    {"clear", "", "Start the conversation afresh", clear},
    {"resume", "[ID]", "Go on with another session", resume},
    {"fork", "", "Go on in a copy of this session", fork},
    {"export", "[FILE]", "Write it as .md, .html or .jsonl", export_to},
    {"memory", "WORDS", "Search earlier sessions", request<Errand::memory>},
    {"docs", "WORDS", "Search the folder of documents", request<Errand::docs>},
    {"skills", "", "List the skills", request<Errand::skills>},
    {"tools", "", "List the model's tools", request<Errand::tools>},
    {"hooks", "", "List the hooks", request<Errand::hooks>},
    {"reload", "", "Start extensions and MCP servers again", request<Errand::reload>},
    {"usage", "", "Show tokens and cost", usage},
    {"share", "[FLAGS]", "Invite someone into this session's room", nullptr},
    {"room", "TEXT", "Say something there, or give one of its /commands", nullptr},
    {"grant", "NAME RIGHTS", "Let a member prompt, act, approve or drive", nullptr},
    {"revoke", "NAME", "Take a member's rights away", nullptr},
    {"kick", "NAME", "Remove a member", nullptr},
    {"panic", "", "Revoke all grants, and stop the agent and the shell", nullptr},
    {"detach", "", "Leave, and let the session go on", detach},
    {"exit", "", "Leave", exit},
});

Result<> help(UiState& ui, Rest&& /*rest*/) {
  TableBlock commands;
  for (const Item& item : command_items(ui.options, ui.board.commands()))
    commands.rows.emplace_back(item.label, item.detail);
  ui.transcript.add(std::move(commands));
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
                  {"ctrl+v", "Paste an image"},
                  {"@FILE", "Name a file, or attach an image"},
                  {"!COMMAND", "Run it in your own shell; with !! the model is not told"},
                  {"ctrl+d", "Leave"}}});
  return {};
}

}  // namespace

std::vector<Item> command_items(const TerminalOptions& options,
                                const std::vector<Item>& of_extensions) {
  std::vector<Item> items;
  items.reserve(builtins.size() + options.commands.size());
  for (const Builtin& one : builtins)
    items.push_back({fmt::format("/{}", one.name),
                     std::string(trim(fmt::format("/{} {}", one.name, one.operand))),
                     std::string(one.summary)});
  for (const Item& one : of_extensions)
    if (const std::string key = "/" + lower(one.key);
        std::ranges::count(items, key, &Item::key) == 0)
      items.push_back({key, one.label, one.detail});
  for (const CustomCommand& one : options.commands)
    if (const std::string key = "/" + one.name; std::ranges::count(items, key, &Item::key) == 0)
      items.push_back({key, key, excerpt(one.description, 100)});
  return items;
}

bool is_command(std::string_view text) {
  return text.starts_with('/') && !text.substr(1, text.find_first_of(" \t\n") - 1).contains('/');
}

Result<> run_command(UiState& ui, const command::Prompt& typed) {
  auto [name, operand] = split_command(typed.text);
  if (name == "quit") name = "exit";
  if (name == "reload-ext") name = "reload";  // What zot's extensions type.
  Rest rest = typed;
  rest.text = std::move(operand);
  std::vector<std::string_view> known;
  for (const Builtin& one : builtins) {
    known.push_back(one.name);
    if (one.name != name) continue;
    if (rest.text.empty() ? !one.operand.empty() && !one.operand.starts_with('[')
                          : one.operand.empty())
      return fail(std::string(trim(fmt::format("Write it as: /{} {}", name, one.operand))));
    // Those that send a prompt show that.
    if (rest.text.empty() || !is_among(name, "plan task")) ui.transcript.add(UserBlock{typed.text});
    if (one.run == nullptr) return ui.session.send(command::Request{Errand::command, typed.text});
    return one.run(ui, std::move(rest));
  }
  for (const Item& one : ui.board.commands()) {
    known.emplace_back(one.key);
    if (lower(one.key) == name)
      return ui.session.send(command::Request{Errand::command, typed.text});
  }
  if (auto expanded = expand(ui.options.commands, typed.text)) {
    rest.text = std::move(*expanded);
    return ui.session.send(std::move(rest));
  }
  for (const CustomCommand& one : ui.options.commands) known.emplace_back(one.name);
  // An extension that is still starting may have it.
  if (ui.status_line.state().readiness == Readiness::starting)
    return ui.session.send(command::Request{Errand::command, typed.text});
  return fail(fmt::format("There is no command /{}", excerpt(name, 40)),
              fmt::format("Did you mean /{}? Put a space first to send it as a prompt.",
                          nearest(name, known)));
}

}  // namespace rein::terminal
