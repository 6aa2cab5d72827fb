#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/schema/schema.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "config/code_arguments.hpp"
#include "config/entry_parsers.hpp"

namespace rein::config {
namespace {

constexpr auto types = std::to_array<std::string_view>({"string", "integer", "number", "boolean"});

/// Converts a value to the parameter's type, so that `default: 1.10` stays "1.10" for a string.
Result<json::Value> typed(const Field& field, std::string_view type) {
  if (type == "string") return json::Value(REIN_TRY(field.text()));
  if (type == "boolean") return REIN_TRY(field.boolean());
  json::Value value = field.node().to_json();
  if (schema::validate(json::Object{{"type", type}}, value).empty()) return value;
  return field.wrong(fmt::format("expected a value of type {}", type));
}

Result<Parameter> read_parameter(const Field& field) {
  Parameter parameter{.name = field.node().key};
  if (!RE2::FullMatch(parameter.name, R"([A-Za-z_][\w-]{0,63})"))
    return field.wrong("a parameter's name holds only letters, digits, `_` and `-`");
  std::size_t type = 0;
  std::string description;
  std::optional<bool> required;
  std::optional<Field> choices;
  std::optional<Field> fallback;
  const auto keep = [](std::optional<Field>& slot) {
    return [&slot](const Field& found) {
      slot.emplace(found);
      return Result<>();
    };
  };
  REIN_TRY(read_map(field, {{"type", into(type, &Field::one_of, Names(types))},
                            {"description", into(description, &Field::text)},
                            {"enum", keep(choices)},
                            {"default", keep(fallback)},
                            {"required", into(required, &Field::boolean)},
                            {"allowOption", into(parameter.allow_option, &Field::boolean)},
                            {"flag", into(parameter.flag, &Field::text)}}));
  parameter.schema["type"] = types.at(type);
  json::set_if(parameter.schema, "description", trim(description));
  if (choices) {
    json::Array values;
    for (const Field& choice : REIN_TRY(choices->items()))
      values.push_back(REIN_TRY(typed(choice, types.at(type))));
    if (values.empty()) return choices->wrong("needs at least one value");
    parameter.schema["enum"] = std::move(values);
  }
  if (fallback) {
    const json::Value value = REIN_TRY(typed(*fallback, types.at(type)));
    if (const auto problems = schema::validate(parameter.schema, value); !problems.empty())
      return fallback->wrong(problems.front());
    if (required == true)
      return field.wrong("is required and has a default", "Remove one of them.");
    parameter.schema["default"] = value;
  }
  if (!parameter.flag.empty() && types.at(type) != "boolean")
    return field.wrong("`flag` is for a boolean");
  parameter.required = required.value_or(!fallback);
  return parameter;
}

Result<std::vector<Parameter>> read_parameters(const Field& map) {
  REIN_TRY(map.expect_map());
  std::vector<Parameter> parameters;
  for (const Node& member : map.node().children)
    parameters.push_back(REIN_TRY(read_parameter(map.child(member))));
  return parameters;
}

Result<std::vector<ArgumentGroup>> read_command(const Field& field) {
  if (field.node().kind != Node::Kind::list || field.node().children.empty())
    return field.wrong("expected a list, such as [git, log, -n, \"{{count}}\"]",
                       "A tool's command is never a shell line.");
  std::vector<ArgumentGroup> groups;
  for (const Field& item : REIN_TRY(field.items())) {
    if (item.node().kind == Node::Kind::map || item.node().kind == Node::Kind::null)
      return item.wrong("expected text", "Put quotes around a word such as \"{{name}}\" or \"~\".");
    groups.push_back(REIN_TRY(item.texts()));
  }
  if (groups[0].size() != 1 || groups[0][0].empty())
    return field.wrong("must start with a program");
  return groups;
}

Result<> check_placeholders(const ToolDeclaration& tool, const Field& entry) {
  std::vector<std::string_view> known;
  known.reserve(tool.parameters.size());
  for (const Parameter& parameter : tool.parameters) known.emplace_back(parameter.name);
  for (const ArgumentGroup& group : tool.command) {
    for (const std::string& name : placeholders_in(join(group, " "))) {
      const auto found = std::ranges::find(tool.parameters, name, &Parameter::name);
      if (found == tool.parameters.end())
        return entry.wrong(fmt::format("command: `{}` is not a parameter", name),
                           close_match(name, known).empty() ? "Declare it under `parameters`."
                                                            : suggest(name, known, {}));
      const bool always_a_choice =
          found->schema.contains("enum") && (found->required || found->schema.contains("default"));
      if (&group == tool.command.data() && !always_a_choice)
        return entry.wrong("command: the model would choose the program",
                           fmt::format("Give `{}` an `enum`.", name));
    }
  }
  return {};
}

/// Rejects string parameters that are interpolated into code. A word that is only a placeholder is
/// allowed, because the author then means the whole value to be code.
Result<> check_values_stay_data(const ToolDeclaration& tool, const Field& entry) {
  std::vector<std::string> words;
  for (const ArgumentGroup& group : tool.command)
    words.insert(words.end(), group.begin(), group.end());
  for (const CodeArgument& code : code_arguments(words))
    for (const std::string& name : placeholders_in(words[code.index])) {
      const json::Object& schema =
          std::ranges::find(tool.parameters, name, &Parameter::name)->schema;
      const bool is_script =
          RE2::FullMatch(words[code.index], R"(\{\{[^{}]*\}\})") && !code.is_joined;
      if (schema.at("type") == "string" && !schema.contains("enum") && !is_script)
        return entry.wrong(fmt::format("command: the value of `{}` would run as code", name),
                           fmt::format("Pass it as an argument of its own, as in {}.",
                                       replace_all(code.safe_form, "VALUE", "{{" + name + "}}")));
    }
  return {};
}

Result<ToolDeclaration> read_tool(const Field& entry, const std::string& folder) {
  ToolDeclaration tool{.folder = folder};
  ModuleKeys module(folder);
  Keys keys{{"name", into(tool.name, &Field::text)},
            {"description", into(tool.description, &Field::text)},
            {"parameters", into(tool.parameters, read_parameters)},
            {"command", into(tool.command, read_command)},
            {"timeout", into(tool.timeout, &Field::duration)}};
  module.add_to(keys);
  REIN_TRY(read_map(entry, keys));
  if (!RE2::FullMatch(tool.name, R"([\w-]{1,64})"))
    return entry.wrong("needs a `name` of up to 64 letters, digits, `_` and `-`");
  if (is_among(lower(tool.name), "agent bash job read write edit grep glob"))
    return entry.wrong("has the name of a built-in tool", "Rename it.");
  tool.wasm = REIN_TRY(module.finish(entry, !tool.command.empty()));
  REIN_TRY(check_placeholders(tool, entry));
  if (tool.wasm) return tool;
  REIN_TRY(check_values_stay_data(tool, entry));
  // Do not resolve symlinks: a program's behaviour may depend on the name that it is called by.
  std::string& program = tool.command[0][0] = os::expand_home(tool.command[0][0]);
  if (program.contains('/') && !program.starts_with('/'))
    program = folder + "/" + program.substr(program.starts_with("./") ? 2 : 0);
  return tool;
}

}  // namespace

bool is_builtin_tool(std::string_view name) {
  return name.starts_with("mcp__") ||
         is_among(name,
                  "bash job read write edit grep glob todo fetch ask_user plan skill agent "
                  "search_memory search_docs web_search");
}

std::vector<std::string> placeholders_in(std::string_view word) {
  static const RE2 placeholder(R"(\{\{ *([A-Za-z_][\w-]*) *\}\})");
  std::vector<std::string> names;
  re2::StringPiece rest(word);
  for (std::string name; RE2::FindAndConsume(&rest, placeholder, &name);) names.push_back(name);
  return names;
}

Result<std::vector<ToolDeclaration>> read_tools(const Field& list, const std::string& folder) {
  std::vector<ToolDeclaration> tools;
  for (const Field& entry : REIN_TRY(list.items())) {
    ToolDeclaration tool = REIN_TRY(read_tool(entry, folder));
    if (std::ranges::count(tools, tool.name, &ToolDeclaration::name) > 0)
      return entry.wrong("an earlier tool has this name");
    tools.push_back(std::move(tool));
  }
  return tools;
}

}  // namespace rein::config
