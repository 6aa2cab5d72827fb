#include "harness/text_calls/tool_aliases.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rein::text_calls {
namespace {

using json::View;

/// A name in rein, and its space-separated aliases as normalised by `folded`.
using Alias = std::pair<std::string_view, std::string_view>;

constexpr auto tool_aliases = std::to_array<Alias>({
    {"bash",
     "shell sh terminal runcommand runshellcommand executecommand executebash execcommand "
     "runterminalcmd"},
    {"read", "readfile viewfile view openfile cat"},
    {"write", "writefile createfile writetofile savefile"},
    {"edit", "editfile strreplace replaceinfile searchreplace"},
    {"grep", "grepsearch searchfilecontent"},
    {"glob", "findfiles"},
});

constexpr auto parameter_aliases = std::to_array<Alias>({
    {"path", "filepath file filename targetfile absolutepath"},
    {"content", "contents filetext filecontent text"},
    {"command", "cmd script"},
    {"old", "oldstring oldstr oldtext"},
    {"new", "newstring newstr newtext"},
    {"all", "replaceall"},
    {"pattern", "regex query"},
});

std::string folded(std::string_view name) {
  std::string out = lower(name);
  std::erase_if(out, [](char c) { return c == '_' || c == '-'; });
  return out;
}

/// Returns the entry of `known` that `name` refers to; empty if none.
std::string_view meant(std::string_view name, const std::vector<std::string_view>& known,
                       std::span<const Alias> aliases) {
  if (std::ranges::count(known, name) > 0) return *std::ranges::find(known, name);
  for (const std::string_view one : known)
    if (folded(one) == folded(name)) return one;
  for (const auto& [own, others] : aliases)
    if (is_among(folded(name), others) && std::ranges::count(known, own) > 0) return own;
  return {};
}

/// Converts a string argument to its schema's type. A tool may accept a parameter that it does not
/// advertise; the type is then inferred from the text.
json::Value typed(const json::Value& value, View rule) {
  if (!value.is_string() ||
      (rule && (rule["type"].text().empty() || rule["type"].text() == "string")))
    return value;
  TextCursor text{trim(value.get_string())};
  const auto parsed = text.value();
  return parsed && text.rest.empty() ? *parsed : value;
}

}  // namespace

std::optional<ToolCall> in_own_terms(const WrittenCall& call, std::span<const ToolSpec> tools) {
  std::vector<std::string_view> names;
  for (const ToolSpec& tool : tools) names.emplace_back(tool.name);
  const std::string_view written =
      std::string_view(call.name).substr(call.name.starts_with("functions.") ? 10 : 0);
  const auto tool = std::ranges::find(tools, meant(written, names, tool_aliases), &ToolSpec::name);
  if (tool == tools.end()) return std::nullopt;

  const View properties = View(tool->parameters)["properties"];
  names.clear();
  for (const auto& member : properties.members()) names.emplace_back(member.key());
  json::Object arguments;
  for (const auto& [key, value] : call.arguments) {
    std::string_view own = meant(key, names, parameter_aliases);
    if (own.empty() || (own != key && (call.arguments.contains(own) || arguments.contains(own))))
      own = key;
    arguments[own] = typed(value, properties[own]);
  }
  return ToolCall{.name = tool->name, .arguments = json::dump(arguments)};
}

}  // namespace rein::text_calls
