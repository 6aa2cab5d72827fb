#include "policy/extensions/zot_arguments.hpp"

#include "base/text.hpp"

namespace rein::extensions {

using json::View;

json::Value to_zot(std::string_view tool, json::Value arguments) {
  json::Object* members = arguments.if_object();
  if (tool != "edit" || members == nullptr || !members->contains("old") ||
      !members->contains("new"))
    return arguments;
  json::Object edit{{"oldText", members->at("old")}, {"newText", members->at("new")}};
  members->stable_erase("old");
  members->stable_erase("new");
  (*members)["edits"].emplace_array().emplace_back(std::move(edit));
  return arguments;
}

Result<json::Object> from_zot(std::string_view tool, json::Object arguments) {
  const json::Value original = arguments;
  const View given(original);
  if (tool == "edit" && given["edits"]) {
    if (given["edits"].items().size() != 1)
      return fail("rein's `edit` takes exactly one of `edits`");
    arguments.stable_erase("edits");
    arguments["old"] = given["edits"].first()["oldText"].value();
    arguments["new"] = given["edits"].first()["newText"].value();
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
