#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/limits.hpp"
#include "base/schema/reference.hpp"
#include "base/schema/schema.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::schema {
namespace {

using json::View;

constexpr std::size_t most_problems = 10;

bool has_type(const json::Value& value, std::string_view type) {
  if (type == "integer") {
    const auto number = View(value).number();
    return number && std::floor(*number) == *number;
  }
  return (type == "object" && value.is_object()) || (type == "array" && value.is_array()) ||
         (type == "string" && value.is_string()) || (type == "number" && value.is_number()) ||
         (type == "boolean" && value.is_bool()) || (type == "null" && value.is_null());
}

/// Serialises `value` so that equal values give the same text: 1 equals 1.0, and key order is
/// ignored.
std::string canonical(const json::Value& value) {
  std::vector<std::string> parts;
  if (value.is_array()) {
    for (const json::Value& item : value.get_array()) parts.push_back(canonical(item));
    return "[" + join(parts, ",") + "]";
  }
  if (!value.is_object()) {
    const std::string text = json::dump(value);
    return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
  }
  for (const auto& [key, member] : value.get_object())
    parts.push_back(json::dump(json::Value(key)) + canonical(member));
  std::ranges::sort(parts);
  return "{" + join(parts, ",") + "}";
}

bool matches(std::string_view text, std::string_view pattern) {
  return RE2::PartialMatch(text, RE2(pattern, RE2::Quiet));
}

/// A value, and its path for use in messages.
struct SchemaLocation {
  const json::Value& value;
  std::string path;

  [[nodiscard]] std::string child(std::string_view key) const {
    return path.empty() ? std::string(key) : fmt::format("{}.{}", path, key);
  }
};

class Validator {
 public:
  Validator(const json::Value& root, std::size_t& steps_left, std::size_t depth)
      : root_(root), steps_left_(steps_left), depth_(depth) {}

  void visit(View schema, const SchemaLocation& at) {
    if (problems.size() >= most_problems || steps_left_ == 0) return;
    if (schema.boolean() == false) report(at.path, "is not allowed");
    if (schema.members().empty()) return;
    // Bound the depth and the steps, since references can loop or multiply the work without limit.
    steps_left_ = ++depth_ > 4 * limits::json_depth ? 0 : steps_left_ - 1;
    if (const json::Value* target = follow(root_, schema["$ref"].text())) visit(*target, at);
    if (check_type(schema["type"], at)) {
      check_choices(schema, at);
      check_combinations(schema, at);
      if (const auto number = View(at.value).number()) check_number(schema, at, *number);
      if (at.value.is_string()) check_string(schema, at);
      if (at.value.is_array()) check_array(schema, at);
      if (at.value.is_object()) check_object(schema, at);
    }
    --depth_;
  }

  std::vector<std::string> problems;

 private:
  void report(const std::string& path, std::string_view problem) {
    if (problems.size() >= most_problems) return;
    problems.push_back(path.empty() ? fmt::format("the value {}", problem)
                                    : fmt::format("`{}` {}", excerpt(path, 100), problem));
  }

  bool accepts(View schema, const json::Value& value) {
    Validator trial(root_, steps_left_, depth_);
    trial.visit(schema, {value, {}});
    return trial.problems.empty();
  }

  bool check_type(View type, const SchemaLocation& at) {
    std::vector<std::string_view> wanted;
    if (!type.text().empty()) wanted.push_back(type.text());
    for (const View name : type.items()) wanted.push_back(name.text());
    if (wanted.empty() ||
        std::ranges::any_of(wanted, [&](auto t) { return has_type(at.value, t); }))
      return true;
    report(at.path, fmt::format("must be of type {}, not {}", join(wanted, " or "),
                                excerpt(json::dump(at.value), 40)));
    return false;
  }

  void check_choices(View schema, const SchemaLocation& at) {
    const auto same = [&](const json::Value& other) {
      return canonical(other) == canonical(at.value);
    };
    if (const json::Value* only = schema.members().if_contains("const");
        only != nullptr && !same(*only))
      report(at.path, fmt::format("must be {}", json::dump(*only)));
    if (const View choices = schema["enum"]; choices && std::ranges::none_of(choices.items(), same))
      report(at.path, fmt::format("must be one of {}", json::dump(choices.value())));
  }

  void check_combinations(View schema, const SchemaLocation& at) {
    const auto accepted = [&](View one) { return accepts(one, at.value); };
    for (const View part : schema["allOf"].items()) visit(part, at);
    if (schema["anyOf"] && std::ranges::none_of(schema["anyOf"].items(), accepted))
      report(at.path, "matches none of the forms in anyOf");
    if (schema["oneOf"] && std::ranges::count_if(schema["oneOf"].items(), accepted) != 1)
      report(at.path, "must match exactly one of the forms in oneOf");
    if (schema["not"] && accepted(schema["not"])) report(at.path, "has a form that `not` forbids");
    if (schema["if"]) visit(schema[accepted(schema["if"]) ? "then" : "else"], at);
  }

  void check_number(View schema, const SchemaLocation& at, double number) {
    const auto bound = [&](const char* key, const char* words, auto holds) {
      if (const auto limit = schema[key].number(); limit && !holds(number, *limit))
        report(at.path, fmt::format("must be {} {}", words, *limit));
    };
    bound("minimum", "at least", std::greater_equal{});
    bound("maximum", "at most", std::less_equal{});
    bound("exclusiveMinimum", "more than", std::greater{});
    bound("exclusiveMaximum", "less than", std::less{});
    bound("multipleOf", "a multiple of",
          [](double n, double step) { return std::abs((n / step) - std::round(n / step)) < 1e-9; });
  }

  void check_size(View least, View most, const SchemaLocation& at, std::size_t size,
                  const char* noun) {
    if (size < least.count())
      report(at.path, fmt::format("must have at least {}", plural(least.count(), noun)));
    if (size > most.count(size))
      report(at.path, fmt::format("must have at most {}", plural(most.count(), noun)));
  }

  void check_string(View schema, const SchemaLocation& at) {
    const std::string_view text = View(at.value).text();
    const auto length = text.size() - std::ranges::count_if(text, utf8::is_continuation);
    check_size(schema["minLength"], schema["maxLength"], at, length, "character");
    if (const View pattern = schema["pattern"]; pattern && !matches(text, pattern.text()))
      report(at.path, fmt::format("must match the pattern {}", pattern.text()));
  }

  void check_array(View schema, const SchemaLocation& at) {
    const json::Array& items = at.value.get_array();
    check_size(schema["minItems"], schema["maxItems"], at, items.size(), "item");
    const bool draft7_tuple = schema["items"].value().is_array();
    const json::Array& leading = schema[draft7_tuple ? "items" : "prefixItems"].items();
    const View rest = schema[draft7_tuple ? "additionalItems" : "items"];
    std::set<std::string> seen;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const SchemaLocation item{items[i], fmt::format("{}[{}]", at.path, i)};
      visit(i < leading.size() ? View(leading[i]) : rest, item);
      if (schema["uniqueItems"].is_true() && !seen.insert(canonical(items[i])).second)
        report(item.path, "repeats an earlier item");
    }
    if (const View wanted = schema["contains"]) {
      const auto found = static_cast<std::size_t>(
          std::ranges::count_if(items, [&](const auto& item) { return accepts(wanted, item); }));
      const json::Value least = schema["minContains"].count(1);
      check_size(least, schema["maxContains"], at, found, "matching item");
    }
  }

  void check_required(View names, const SchemaLocation& at) {
    for (const View name : names.items())
      if (!at.value.get_object().contains(name.text())) report(at.child(name.text()), "is missing");
  }

  void check_object(View schema, const SchemaLocation& at) {
    const json::Object& members = at.value.get_object();
    check_size(schema["minProperties"], schema["maxProperties"], at, members.size(), "key");
    check_required(schema["required"], at);
    for (const auto& [key, value] : members) {
      check_required(schema["dependentRequired"][key], at);
      visit(schema["dependentSchemas"][key], at);
      check_member(schema, key, {value, at.child(key)});
    }
  }

  void check_member(View schema, std::string_view key, const SchemaLocation& at) {
    if (const View names = schema["propertyNames"]; names && !accepts(names, json::Value(key)))
      report(at.path, "is not an allowed name");
    bool described = static_cast<bool>(schema["properties"][key]);
    visit(schema["properties"][key], at);
    for (const auto& [pattern, rule] : schema["patternProperties"].members()) {
      if (!matches(key, pattern)) continue;
      described = true;
      visit(rule, at);
    }
    if (!described) visit(schema["additionalProperties"], at);
  }

  const json::Value& root_;
  std::size_t& steps_left_;
  std::size_t depth_;
};

}  // namespace

std::vector<std::string> validate(const json::Value& schema, const json::Value& value) {
  std::size_t steps_left = 2'000'000;
  Validator validator(schema, steps_left, 0);
  validator.visit(schema, {value, {}});
  if (steps_left == 0) return {"the schema's references loop, or the value is too large to check"};
  return std::move(validator.problems);
}

}  // namespace rein::schema
