#include "policy/extensions/zot_arguments.hpp"

#include "api/call_arguments.hpp"
#include "base/text.hpp"

namespace rein::extensions {

using json::View;

json::Value to_zot(std::string_view tool, json::Value arguments) {
  json::Object* members = arguments.if_object();
  const View given(arguments);
  const bool several = !given["edits"].items().empty();
  if (tool != "edit" || members == nullptr || !(several || (given["old"] && given["new"])))
    return arguments;
  json::Array edits;
  for (const TextEdit& one : edits_in(given)) {
    json::Object edit{{"oldText", one.old}, {"newText", one.with}};
    if (several && one.all != given["all"].is_true()) edit["all"] = one.all;
    edits.emplace_back(std::move(edit));
  }
  members->stable_erase("old");
  members->stable_erase("new");
  (*members)["edits"] = std::move(edits);
  return arguments;
}

Result<json::Object> from_zot(std::string_view tool, json::Object arguments) {
  const json::Value original = arguments;
  const View given(original);
  if (tool == "edit" && given["edits"]) {
    json::Array edits;
    for (const View one : given["edits"].items()) {
      json::Object edit{{"old", one["oldText"].value()}, {"new", one["newText"].value()}};
      if (one["all"]) edit["all"] = one["all"].value();
      edits.emplace_back(std::move(edit));
    }
    if (edits.empty()) return fail("`edits` is empty");
    arguments.stable_erase("edits");
    if (edits.size() > 1)
      arguments["edits"] = std::move(edits);
    else
      for (const auto& [key, value] : edits.front().get_object()) arguments[key] = value;
  }
  if (tool == "glob") {
    arguments.stable_erase("path");
    arguments.stable_erase("hidden");
    const std::string_view folder = given["path"].text();
    const std::string_view pattern = given["pattern"].text();
    if (!folder.empty() && folder != ".")
      arguments["pattern"] = fmt::format("{}{}{}{}", folder, folder.ends_with('/') ? "" : "/",
                                         pattern.contains('/') ? "" : "**/", pattern);
  }
  return arguments;
}

Result<ToolCall> call_from(const std::string& extension, View name, View arguments) {
  if (trim(name.text()).empty()) return fail("the call names no tool");
  if (arguments && !arguments.value().is_object())
    return fail("the call's arguments are not an object");
  std::string own = json::dump(REIN_TRY(from_zot(name.text(), arguments.members())));
  return ToolCall{.name = name.string(), .arguments = std::move(own), .origin = extension};
}

}  // namespace rein::extensions
