#include "tools/declared/command_template.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace rein::declared {
namespace {

/// Returns the parameter's value as text, or nullopt if the argument is to be left out.
std::optional<std::string> spelled(const config::Parameter& parameter, const json::Object& values) {
  const json::Value* value = values.if_contains(parameter.name);
  if (value == nullptr) return std::nullopt;
  if (!parameter.flag.empty())
    return value->get_bool() ? std::optional(parameter.flag) : std::nullopt;
  return value->is_string() ? std::string(value->get_string()) : json::dump(*value);
}

/// Whether the value was written by the tool's author: an enum choice, a flag or the default.
bool is_authors_own(const config::Parameter& parameter, const json::Object& values) {
  const json::Value* fallback = parameter.schema.if_contains("default");
  return parameter.schema.contains("enum") || !parameter.flag.empty() ||
         (fallback != nullptr && *fallback == values.at(parameter.name));
}

Result<std::optional<std::string>> fill_word(std::string_view word,
                                             const config::ToolDeclaration& tool,
                                             const json::Object& values, bool options_ended) {
  static const RE2 next(R"((?s)(.*?)\{\{ *([A-Za-z_][\w-]*) *\}\})");
  std::string out;
  re2::StringPiece rest(word);
  for (std::string before, name; RE2::Consume(&rest, next, &before, &name);) {
    const config::Parameter& parameter =
        *std::ranges::find(tool.parameters, name, &config::Parameter::name);
    const auto text = spelled(parameter, values);
    if (!text) return std::nullopt;
    out += before;
    if (text->contains('\0'))
      return fail(fmt::format("nothing ran: `{}` holds a NUL character", name));
    if (out.empty() && text->starts_with('-') && !options_ended && !parameter.allow_option &&
        !is_authors_own(parameter, values))
      return fail(
          fmt::format(
              "nothing ran: `{}` starts with `-`, so the program would take it for an option",
              name),
          "Give a value that does not.");
    out += *text;
  }
  return out.append(rest.data(), rest.size());
}

}  // namespace

json::Object with_defaults(const config::ToolDeclaration& tool, json::View arguments) {
  json::Object values;
  for (const config::Parameter& parameter : tool.parameters) {
    const json::Value* given = arguments.members().if_contains(parameter.name);
    if (given == nullptr) given = parameter.schema.if_contains("default");
    if (given == nullptr) continue;
    // 3.0 is an integer to the schema, but not to a program.
    const bool whole = parameter.schema.at("type") == "integer" && given->is_double() &&
                       std::abs(given->get_double()) < 9e18;
    values[parameter.name] =
        whole ? json::Value(static_cast<std::int64_t>(given->get_double())) : *given;
  }
  return values;
}

Result<std::vector<std::string>> fill_command(const config::ToolDeclaration& tool,
                                              const json::Object& values) {
  std::vector<std::string> argv;
  bool options_ended = false;
  for (const config::ArgumentGroup& group : tool.command) {
    const std::size_t start = argv.size();
    const bool ended_before = options_ended;
    for (const std::string& word : group) {
      auto filled = REIN_TRY(fill_word(word, tool, values, options_ended));
      if (!filled) {
        argv.resize(start);
        options_ended = ended_before;
        break;
      }
      options_ended = options_ended || word == "--";
      argv.push_back(std::move(*filled));
    }
  }
  return argv;
}

}  // namespace rein::declared
