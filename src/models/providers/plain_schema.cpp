#include "models/providers/plain_schema.hpp"

#include <algorithm>

#include "base/schema/reference.hpp"

namespace rein::providers {
namespace {

class SchemaSimplifier {
 public:
  explicit SchemaSimplifier(const json::Value& root) : root_(root) {}

  json::Object simplify(json::View rule, int depth) {
    json::Object out;
    add(rule, depth, out);
    if (!out.contains("type") && !out.contains("anyOf"))
      out["type"] = out.contains("properties") ? "object" : "string";
    if (out.contains("type") && out["type"] == "array" && !out.contains("items"))
      out["items"] = json::Object{{"type", "string"}};
    // Gemini refuses a required name that is no property.
    const json::Value whole = out;
    json::Array required;
    for (const json::View name : json::View(whole)["required"].items())
      if (json::View(whole)["properties"][name.text()]) required.push_back(name.value());
    out.stable_erase("required");
    if (!required.empty()) out["required"] = std::move(required);
    return out;
  }

 private:
  /// Adds what `rule` says to `out`.
  void add(json::View rule, int depth, json::Object& out) {
    constexpr int deepest = 12;
    if (depth > deepest || --budget_ < 0) return;
    if (const json::View reference = rule["$ref"])
      if (const json::Value* target = schema::follow(root_, reference.text()))
        add(*target, depth + 1, out);
    for (const json::View part : rule["allOf"].items()) add(part, depth + 1, out);
    add_branches(rule[rule["anyOf"] ? "anyOf" : "oneOf"].items(), depth, out);
    for (const char* key : {"description", "minimum", "maximum", "minItems", "maxItems"})
      if (rule[key]) out[key] = rule[key].value();
    add_type(rule, out);
    if (rule["items"].value().is_object()) out["items"] = simplify(rule["items"], depth + 1);
    for (const auto& [name, property] : rule["properties"].members()) {
      json::Value& all = out["properties"];
      (all.is_object() ? all.get_object() : all.emplace_object())[name] =
          simplify(property, depth + 1);
    }
    for (const json::Value& name : rule["required"].items()) {
      json::Value& all = out["required"];
      (all.is_array() ? all.get_array() : all.emplace_array()).push_back(name);
    }
  }

  void add_branches(json::Array branches, int depth, json::Object& out) {
    const auto is_null = [](json::View branch) { return branch["type"].text() == "null"; };
    if (std::ranges::any_of(branches, is_null)) out["nullable"] = true;
    branches.erase(std::remove_if(branches.begin(), branches.end(), is_null), branches.end());
    if (branches.size() == 1) add(branches.front(), depth + 1, out);
    if (branches.size() < 2) return;
    json::Array forms;
    for (const json::Value& branch : branches) forms.emplace_back(simplify(branch, depth + 1));
    out["anyOf"] = std::move(forms);
  }

  /// A schema has one type, and an enumeration holds only strings.
  static void add_type(json::View rule, json::Object& out) {
    json::set_if(out, "type", rule["type"].text());
    for (const json::View type : rule["type"].items())
      if (type.text() == "null")
        out["nullable"] = true;
      else
        out.emplace("type", type.value());
    json::Array values = rule["enum"].items();
    if (rule["const"]) values.push_back(rule["const"].value());
    if (values.empty()) return;
    if (std::ranges::all_of(values, [](const json::Value& value) { return value.is_string(); }))
      out["enum"] = std::move(values);
    else if (values.front().is_number())
      out.emplace("type", "number");
    else if (values.front().is_bool())
      out.emplace("type", "boolean");
  }

  const json::Value& root_;
  int budget_ = 2000;  ///< Counts the rules, since references may go round in a circle.
};

}  // namespace

json::Object plain_schema(const json::Value& schema) {
  return SchemaSimplifier(schema).simplify(schema, 0);
}

}  // namespace rein::providers
