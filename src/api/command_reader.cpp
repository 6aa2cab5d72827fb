#include "api/command_reader.hpp"

#include <algorithm>
#include <functional>

#include "api/command_fields.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

using json::View;

/// Reads a frame's fields strictly: a misread command would do something else than was meant.
struct CommandFieldReader {
  View view;
  const std::string& by;
  const std::string& token;
  std::optional<Error> error;  ///< The first one.

  void expect(bool holds, std::string_view key, std::string_view wanted) {
    if (holds || error) return;
    error = Error{fmt::format("`{}` needs `{}` to be {}", view["type"].text(), key, wanted)};
  }

  void required(std::string_view key, std::string& text) {
    text = view[key].string();
    expect(!trim(text).empty(), key, "a string that is not blank");
  }
  void required(std::string_view key, bool& on) {
    on = view[key].is_true();
    expect(view[key].boolean().has_value(), key, "true or false");
  }
  template <class Enum>
  void required(std::string_view key, Enum& choice) {
    const auto chosen = from_name<Enum>(view[key].text());
    choice = chosen.value_or(Enum{});
    expect(chosen.has_value(), key, "one of " + join(names(Enum{}), ", "));
  }

  void optional(std::string_view key, std::string& text) {
    text = view[key].string();
    expect(!view[key] || view[key].value().is_string(), key, "a string");
  }
  void optional(std::string_view key, bool& on) {
    if (view[key]) required(key, on);
  }
  void optional(std::string_view key, std::vector<std::string>& texts) {
    for (const View one : list(key)) {
      texts.push_back(one.string());
      expect(!texts.back().empty(), key, "a list of strings");
    }
  }
  void optional(std::string_view key, std::vector<Image>& images) {
    for (const View one : list(key))
      if (auto image = image_from_base64(one["data"].text()))
        images.push_back(std::move(*image));
      else if (!error)
        error = image.error();
  }

  void flag(std::string_view key, bool& on, std::string_view if_off, std::string_view if_on) {
    std::string word;
    optional(key, word);
    on = word == if_on;
    expect(on || word.empty() || word == if_off, key, fmt::format("{} or {}", if_off, if_on));
  }

  void id(std::string_view key, std::string& id) {
    if (!view[key]) return;
    if (view[key].value().is_number())
      id = json::dump(view[key].value());
    else
      required(key, id);
  }

  /// `task` is checked as for a prompt, but has no effect.
  void manual(command::Slash& /*slash*/) {
    bool task = false;
    optional("task", task);
  }
  void manual(command::Answer& answer) {
    answer.only_words = !view["decision"];
    if (!answer.only_words || !view["text"]) required("decision", answer.decision);
  }

  json::Array list(std::string_view key) {
    expect(!view[key] || view[key].value().is_array(), key, "a list");
    return view[key].items();
  }

  [[nodiscard]] command::Request request(decltype(command::Request::what) what,
                                         std::string_view name) const {
    return {std::move(what), {token, command_id(view), by, std::string(name)}};
  }
};

/// Reads the listed fields, and adds what identifies the command and its sender.
template <class Listed>
Command read_listed(CommandFieldReader& frame) {
  Listed read{};
  wire::CommandFields<Listed>::visit(frame, read);
  if constexpr (requires { read.by; }) read.by = frame.by;
  if constexpr (std::is_same_v<Listed, command::Prompt>) read.command_id = command_id(frame.view);
  if constexpr (std::is_same_v<Listed, command::Ask>) read.id = frame.token;
  if constexpr (std::is_same_v<Listed, command::Slash>)
    return frame.request(std::move(read), {});
  else if constexpr (std::is_constructible_v<Command, Listed>)
    return read;
  else
    return frame.request(std::move(read), wire::CommandFields<Listed>::type);
}

Command read_shorthand(const wire::Shorthand& shorthand, CommandFieldReader& frame) {
  std::string arguments;
  if (shorthand.takes_text) frame.required("text", arguments);
  return frame.request(command::Slash{fmt::format("{}{}{}", shorthand.line,
                                                  shorthand.takes_text ? " " : "", arguments)},
                       shorthand.type);
}

Command read_set_model(CommandFieldReader& frame) {
  std::string name;
  frame.required(frame.view["profile"] ? "profile" : "model", name);
  return frame.request(command::Slash{"/model " + name}, {});
}

/// Its fields are the arguments of the tool of that name, whose `id` is called `agent_id` here.
Command read_agent(CommandFieldReader& frame) {
  json::Object arguments = frame.view.members();
  arguments.erase("type");
  arguments.erase("id");
  arguments.erase("agent_id");
  arguments.erase("by");
  if (frame.view["agent_id"]) arguments["id"] = frame.view["agent_id"].value();
  return frame.request(ToolCall{.name = "agent", .arguments = json::dump(arguments)}, "call");
}

struct CommandReader {
  std::string_view type;
  std::function<Command(CommandFieldReader&)> read;
};

template <class... Listed>
std::vector<CommandReader> make_readers(std::type_identity<std::tuple<Listed...>> /*listed*/) {
  std::vector<CommandReader> all{{wire::CommandFields<Listed>::type, read_listed<Listed>}...,
                                 {"set_model", read_set_model},
                                 {"agent", read_agent}};
  for (const wire::Shorthand& one : wire::shorthands)
    all.push_back({one.type, std::bind_front(read_shorthand, one)});
  return all;
}

const std::vector<CommandReader>& readers() {
  static const auto all = make_readers(std::type_identity<wire::ListedCommands>());
  return all;
}

}  // namespace

std::string command_id(json::View frame) {
  const View id = frame["id"];
  return !id || id.value().is_string() ? id.string() : json::dump(id.value());
}

bool names_command(std::string_view type) {
  return std::ranges::count(readers(), type, &CommandReader::type) > 0;
}

Result<Command> command_from(json::View frame, const std::string& by, const std::string& token) {
  const std::string_view type = frame["type"].text();
  const auto reader = std::ranges::find(readers(), type, &CommandReader::type);
  if (reader != readers().end()) {
    CommandFieldReader fields{frame, by, token};
    Command command = reader->read(fields);
    if (fields.error) return std::unexpected(*fields.error);
    return command;
  }
  if (type.empty()) return fail("a command is a JSON object with a `type`");
  std::vector<std::string_view> known{"state", "messages", "usage", "agents", "commands", "replay"};
  std::ranges::transform(readers(), std::back_inserter(known), &CommandReader::type);
  return fail(fmt::format("there is no command `{}`", excerpt(type, 40)),
              suggest(type, known, {}, "The nearest is `{}`."));
}

}  // namespace rein
