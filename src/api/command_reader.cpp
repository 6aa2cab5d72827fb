#include "api/command_reader.hpp"

#include <algorithm>
#include <array>

#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

using json::View;

/// A frame whose fields are read strictly: a misread command would do something else than was
/// meant.
struct CommandFields {
  View view;
  const std::string& by;
  const std::string& token;

  [[nodiscard]] std::unexpected<Error> wrong(std::string_view key, std::string_view wanted) const {
    return fail(fmt::format("`{}` needs `{}` to be {}", view["type"].text(), key, wanted));
  }

  [[nodiscard]] Result<std::string> text(std::string_view key) const {
    if (view[key] && !view[key].value().is_string()) return wrong(key, "a string");
    return view[key].string();
  }

  [[nodiscard]] Result<std::string> words(std::string_view key) const {
    if (trim(view[key].text()).empty()) return wrong(key, "a string that is not blank");
    return view[key].string();
  }

  [[nodiscard]] Result<bool> flag(std::string_view key) const {
    if (view[key] && !view[key].boolean()) return wrong(key, "true or false");
    return view[key].is_true();
  }

  [[nodiscard]] Result<json::Array> list(std::string_view key) const {
    if (view[key] && !view[key].value().is_array()) return wrong(key, "a list");
    return view[key].items();
  }

  template <class Enum>
  [[nodiscard]] Result<Enum> choice(std::string_view key) const {
    if (const auto chosen = from_name<Enum>(view[key].text())) return *chosen;
    return wrong(key, "one of " + join(names(Enum{}), ", "));
  }

  [[nodiscard]] command::Request request(decltype(command::Request::what) what,
                                         std::string name) const {
    return {std::move(what), {token, command_id(view), by, std::move(name)}};
  }
};

Result<Command> prompt(const CommandFields& frame) {
  command::Prompt prompt{.by = frame.by, .command_id = command_id(frame.view)};
  for (const View one : REIN_TRY(frame.list("images")))
    prompt.images.push_back(REIN_TRY(image_from_base64(one["data"].text())));
  prompt.text = REIN_TRY(frame.words("text"));
  prompt.task = REIN_TRY(frame.flag("task"));
  const std::string mode = REIN_TRY(frame.text("mode"));
  if (!mode.empty() && !is_among(mode, "queue steer")) return frame.wrong("mode", "queue or steer");
  prompt.steer = mode == "steer";
  return prompt;
}

Result<Command> answer(const CommandFields& frame) {
  command::Answer answer{.by = frame.by, .only_words = !frame.view["decision"]};
  answer.ask_id = REIN_TRY(frame.words("ask_id"));
  answer.text = REIN_TRY(frame.text("text"));
  if (!answer.only_words || !frame.view["text"])
    answer.decision = REIN_TRY(frame.choice<Decision>("decision"));
  return answer;
}

Result<Command> ask(const CommandFields& frame) {
  command::Ask ask{.id = frame.token, .by = frame.by};
  ask.prompt = REIN_TRY(frame.words("prompt"));
  ask.multiple = REIN_TRY(frame.flag("multiple"));
  for (const View option : REIN_TRY(frame.list("options"))) {
    if (option.text().empty()) return frame.wrong("options", "a list of strings");
    ask.choices.push_back(option.string());
  }
  return ask;
}

Result<Command> slash(const CommandFields& frame) {
  command::Slash typed{REIN_TRY(frame.words("text"))};
  const Command rest = REIN_TRY(prompt(frame));
  typed.images = std::get<command::Prompt>(rest).images;
  typed.steer = std::get<command::Prompt>(rest).steer;
  return frame.request(std::move(typed), {});
}

Result<Command> set_model(const CommandFields& frame) {
  const std::string name = REIN_TRY(frame.words(frame.view["profile"] ? "profile" : "model"));
  return frame.request(command::Slash{"/model " + name}, {});
}

Result<Command> set_mode(const CommandFields& frame) {
  const Mode mode = REIN_TRY(frame.choice<Mode>("mode"));
  return command::SetMode{mode};
}

Result<Command> set_plan(const CommandFields& frame) {
  if (!frame.view["on"].boolean()) return frame.wrong("on", "true or false");
  return command::SetPlanning{frame.view["on"].is_true()};
}

/// Its fields are the arguments of the tool of that name, whose `id` is called `agent_id` here.
Result<Command> agent(const CommandFields& frame) {
  json::Object arguments = frame.view.members();
  arguments.erase("type");
  arguments.erase("id");
  arguments.erase("agent_id");
  arguments.erase("by");
  if (frame.view["agent_id"]) arguments["id"] = frame.view["agent_id"].value();
  return frame.request(ToolCall{.name = "agent", .arguments = json::dump(arguments)}, "call");
}

Result<Command> panel_key(const CommandFields& frame) {
  command::PanelKey key;
  key.key = REIN_TRY(frame.words("key"));
  key.text = REIN_TRY(frame.text("text"));
  return key;
}

Result<Command> cancel(const CommandFields& frame) {
  const View only = frame.view["command_id"];
  if (!only) return command::Cancel{};
  if (only.value().is_number()) return command::Cancel{json::dump(only.value())};
  std::string id = REIN_TRY(frame.words("command_id"));
  return command::Cancel{std::move(id)};
}

Result<Command> withdraw(const CommandFields& frame) {
  std::string text = REIN_TRY(frame.text("text"));
  return command::Withdraw{std::move(text)};
}

template <class Plain>
Result<Command> plain(const CommandFields& /*frame*/) {
  return Plain{};
}

template <class What>
Result<Command> about_text(const CommandFields& frame) {
  What what{REIN_TRY(frame.words("text"))};
  return frame.request(std::move(what), frame.view["type"].string());
}

struct CommandReader {
  std::string_view type;
  Result<Command> (*read)(const CommandFields&) = nullptr;
  /// Without `read`, the type is short for this slash command. A final space asks for `text`.
  std::string_view line;

  Result<Command> operator()(const CommandFields& frame) const {
    if (read != nullptr) return read(frame);
    const std::string arguments = line.ends_with(' ') ? REIN_TRY(frame.words("text")) : "";
    return frame.request(command::Slash{std::string(line) + arguments}, std::string(type));
  }
};

constexpr auto readers = std::to_array<CommandReader>({
    {"prompt", prompt},
    {"answer", answer},
    {"ask", ask},
    {"cancel", cancel},
    {"withdraw", withdraw},
    {"compact", plain<command::Compact>},
    {"clear", plain<command::Clear>},
    {"shutdown", plain<command::Shutdown>},
    {"set_model", set_model},
    {"set_mode", set_mode},
    {"set_plan", set_plan},
    {"agent", agent},
    {"panel_key", panel_key},
    {"command", slash},
    {"advice", about_text<command::Advice>},
    {"note", about_text<command::AddNote>},
    {.type = "reload", .line = "/reload"},
    {.type = "tools", .line = "/tools"},
    {.type = "models", .line = "/model"},
    {.type = "skills", .line = "/skills"},
    {.type = "hooks", .line = "/hooks"},
    {.type = "diff", .line = "/diff"},
    {.type = "tree", .line = "/tree"},
    {.type = "undo", .line = "/undo"},
    {.type = "redo", .line = "/redo"},
    {.type = "go_to", .line = "/tree "},
    {.type = "aside", .line = "/btw "},
    {.type = "memory", .line = "/memory "},
    {.type = "docs", .line = "/docs "},
});

}  // namespace

std::string command_id(json::View frame) {
  const View id = frame["id"];
  return !id || id.value().is_string() ? id.string() : json::dump(id.value());
}

bool names_command(std::string_view type) {
  return std::ranges::count(readers, type, &CommandReader::type) > 0;
}

Result<Command> command_from(json::View frame, const std::string& by, const std::string& token) {
  const std::string_view type = frame["type"].text();
  const auto* reader = std::ranges::find(readers, type, &CommandReader::type);
  if (reader != readers.end()) return (*reader)({frame, by, token});
  if (type.empty()) return fail("a command is a JSON object with a `type`");
  std::vector<std::string_view> known{"state", "messages", "usage", "agents", "commands", "replay"};
  std::ranges::transform(readers, std::back_inserter(known), &CommandReader::type);
  return fail(fmt::format("there is no command `{}`", excerpt(type, 40)),
              suggest(type, known, {}, "The nearest is `{}`."));
}

}  // namespace rein
