#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/schema/reference.hpp"
#include "base/schema/schema.hpp"
#include "base/text.hpp"

namespace rein::schema {
namespace {

bool is_pattern(std::string_view text) { return RE2(text, RE2::Quiet).ok(); }

bool is_type(json::View name) {
  return is_among(name.text(), "object array string number integer boolean null");
}

/// Checks a keyword's own value, ignoring subschemas. Returns the problem, or an empty string.
std::string_view fault_in(std::string_view key, const json::Value& value, const json::Value& root) {
  const json::View view(value);
  if (is_among(key,
               "unevaluatedItems unevaluatedProperties dependencies $dynamicRef $recursiveRef"))
    return "is not supported";
  if (key == "$ref" && follow(root, view.text()) == nullptr)
    return "must point into this schema, as \"#/$defs/name\" does";
  if (key == "type" &&
      !(value.is_array() ? std::ranges::all_of(view.items(), is_type) : is_type(view)))
    return "must be object, array, string, number, integer, boolean or null";
  if (key == "pattern" && (!value.is_string() || !is_pattern(view.text())))
    return "must be an RE2 pattern, which has no look-around or back-references";
  if (is_among(key, "required enum allOf anyOf oneOf prefixItems") && !value.is_array())
    return "must be a list";
  if (is_among(key, "properties patternProperties dependentRequired dependentSchemas") &&
      !value.is_object())
    return "must be an object";
  if (is_among(key,
               "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength "
               "minItems maxItems minContains maxContains minProperties maxProperties") &&
      !value.is_number())
    return "must be a number";
  return {};
}

Result<> check_at(const json::Value& schema, const json::Value& root, const std::string& where);

Result<> check_children(std::string_view key, const json::Value& value, const json::Value& root,
                        const std::string& where) {
  if (is_among(key, "properties patternProperties dependentSchemas $defs definitions")) {
    for (const auto& [name, child] : json::View(value).members()) {
      const std::string at = fmt::format("{}/{}", where, std::string_view(name));
      if (key == "patternProperties" && !is_pattern(name))
        return misuse(fmt::format("{} is not an RE2 pattern", at));
      REIN_TRY(check_at(child, root, at));
    }
  } else if (is_among(key, "allOf anyOf oneOf prefixItems items") && value.is_array()) {
    for (std::size_t i = 0; const json::Value& child : value.get_array())
      REIN_TRY(check_at(child, root, fmt::format("{}/{}", where, i++)));
  } else if (is_among(
                 key,
                 "items additionalItems additionalProperties propertyNames contains not if then "
                 "else")) {
    return check_at(value, root, where);
  }
  return {};
}

Result<> check_at(const json::Value& schema, const json::Value& root, const std::string& where) {
  if (schema.is_bool()) return {};
  if (!schema.is_object()) return misuse(fmt::format("{} must be a schema object", where));
  for (const auto& [key, value] : schema.get_object()) {
    const std::string at = fmt::format("{}/{}", where, std::string_view(key));
    if (const auto fault = fault_in(key, value, root); !fault.empty())
      return misuse(fmt::format("{} {}", at, fault));
    REIN_TRY(check_children(key, value, root, at));
  }
  return {};
}

}  // namespace

Result<> check(const json::Value& schema) { return check_at(schema, schema, "#"); }

}  // namespace rein::schema
