#include "agent/tool_arguments.hpp"

#include <algorithm>

#include "base/schema/schema.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

using json::View;

bool is_required(View schema, std::string_view name) {
  return std::ranges::any_of(schema["required"].items(),
                             [&](View one) { return one.text() == name; });
}

std::string usage(const ToolSpec& spec) {
  const View schema(spec.parameters);
  std::vector<std::string> parameters;
  for (const auto& [name, rule] : schema["properties"].members())
    parameters.push_back(fmt::format("{} ({}{})", std::string_view(name), View(rule)["type"].text(),
                                     is_required(schema, name) ? "" : ", optional"));
  if (parameters.empty()) return fmt::format("Call {} again with no arguments.", spec.name);
  return fmt::format("Call {} again with a JSON object of: {}.", spec.name, join(parameters, ", "));
}

json::Value as_type(const json::Value& value, std::string_view type) {
  const std::string text = lower(trim(View(value).text().substr(0, 40)));
  if (type == "boolean" && (text == "true" || text == "false")) return text == "true";
  if (type != "integer" && type != "number") return value;
  if (const auto integer = parse_integer(text)) return *integer;
  if (const auto number = parse_number(text)) return *number;
  return value;
}

}  // namespace

Result<json::Value> checked_arguments(const ToolCall& call, const ToolSpec& spec) {
  const auto sent = parse_arguments(call);
  if (!sent)
    return fail(
        fmt::format("the arguments are {}: {}", sent.error().message, excerpt(call.arguments, 200)),
        usage(spec));
  // rein cannot validate this schema, so the program that wrote it must check the arguments.
  if (spec.foreign && !schema::check(spec.parameters)) return *sent;
  const View schema(spec.parameters);
  std::vector<std::string_view> names;
  for (const auto& member : schema["properties"].members()) names.emplace_back(member.key());

  json::Value arguments = json::Object();
  std::vector<std::string> problems;
  for (const auto& [name, value] : *sent) {
    const View rule = schema["properties"][name];
    // Refuse unknown parameters: ignoring one such as `replace_all` would change the call's
    // meaning.
    if (!rule && !spec.foreign && !schema["additionalProperties"].is_true() && problems.size() < 5)
      problems.push_back(fmt::format("`{}` is not a parameter{}", excerpt(name, 40),
                                     names.empty() ? ""
                                     : close_match(name, names).empty()
                                         ? fmt::format(" (there are {})", join(names, ", "))
                                         : suggest(name, names, {}, " (the nearest is `{}`)")));
    if (!value.is_null() || is_required(schema, name) || (spec.foreign && !rule))
      arguments.get_object()[name] = as_type(value, rule["type"].text());
  }
  std::ranges::move(schema::validate(spec.parameters, arguments), std::back_inserter(problems));
  if (problems.empty()) return arguments;
  return fail(fmt::format("nothing ran: {}", join(problems, "; ")), usage(spec));
}

}  // namespace rein::agent
