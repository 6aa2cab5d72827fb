#include "tools/mcp/elicitation.hpp"

#include <algorithm>

#include "base/schema/schema.hpp"
#include "base/text.hpp"

namespace rein::mcp {
namespace {

using json::View;

constexpr std::size_t most_fields = 32;
constexpr int most_tries = 3;
constexpr std::string_view leave_out = "(leave out)";

struct Option {
  std::string label;
  json::Value value;
};

std::string in_words(View value) {
  return value.value().is_string() ? value.string() : json::dump(value.value());
}

std::vector<Option> options_of(View field) {
  if (field["type"].text() == "boolean") return {{"yes", true}, {"no", false}};
  const View rule = field["items"] ? field["items"] : field;
  std::vector<Option> options;
  for (const char* key : {"oneOf", "anyOf"})
    for (const View one : rule[key].items())
      options.push_back(
          {in_words(one["title"] ? one["title"] : one["const"]), one["const"].value()});
  const json::Array& names = rule["enumNames"].items();
  for (std::size_t at = 0; const json::Value& value : rule["enum"].items()) {
    options.push_back({in_words(at < names.size() ? names[at] : value), value});
    ++at;
  }
  return options;
}

/// One field of the form.
class FormField {
 public:
  /// `place` is the field's position, as in "2/5".
  FormField(std::string_view name, View rule, bool required, const std::string& place)
      : rule_(rule),
        options_(options_of(rule)),
        required_(required),
        title_(rule["title"] ? rule["title"].text() : name) {
    if (rule["description"]) title_ += ": " + rule["description"].string();
    if (rule["minimum"]) title_ += ", from " + in_words(rule["minimum"]);
    if (rule["maximum"]) title_ += ", up to " + in_words(rule["maximum"]);
    title_ = fmt::format("{} ({})", excerpt(title_, 1000), place);
    if (!rule["default"]) return;
    const auto option = std::ranges::find(options_, rule["default"].value(), &Option::value);
    keep_ = fmt::format("(keep {})",
                        option != options_.end() ? option->label : in_words(rule["default"]));
  }

  [[nodiscard]] event::Ask question(const std::string& server,
                                    const std::string& error_body) const {
    event::Ask ask{.prompt = error_body + title_,
                   .options = {Decision::allow, Decision::deny},
                   .kind = AskKind::question,
                   .multiple = rule_["type"].text() == "array",
                   .from = server};
    if (!keep_.empty() || !required_) ask.choices.emplace_back(keep_.empty() ? leave_out : keep_);
    for (const Option& option : options_) ask.choices.push_back(option.label);
    return ask;
  }

  /// Parses the user's text. A null result omits the field.
  [[nodiscard]] Result<json::Value> read(std::string_view typed) const {
    if (typed.empty() || typed == keep_ || typed == leave_out) {
      if (required_ && keep_.empty()) return fail("it is needed");
      return rule_["default"].value();
    }
    json::Value value = one_value(typed);
    if (rule_["type"].text() == "array") {
      json::Array& items = value.emplace_array();
      for (const std::string_view part : split(typed, ';')) items.push_back(one_value(trim(part)));
    }
    if (!schema::check(rule_.value())) return value;
    const std::vector<std::string> problems = schema::validate(rule_.value(), value);
    if (!problems.empty()) return fail(problems.front());
    return value;
  }

 private:
  [[nodiscard]] json::Value one_value(std::string_view typed) const {
    for (const Option& option : options_)
      if (lower(option.label) == lower(typed) || in_words(option.value) == typed)
        return option.value;
    if (!is_among(rule_["type"].text(), "number integer")) return json::Value(typed);
    if (const auto integer = parse_integer(typed)) return *integer;
    const auto number = parse_number(typed);
    return number ? json::Value(*number) : json::Value(typed);
  }

  View rule_;
  std::vector<Option> options_;
  bool required_;
  std::string title_;
  std::string keep_;
};

/// On failure, the error's message is the action with which the form ends.
Result<command::Answer> agreed(std::optional<command::Answer> answer) {
  if (!answer) return fail("cancel");
  if (answer->decision == Decision::deny) return fail("decline");
  return std::move(*answer);
}

Result<json::Value> fill(const FormField& field, const std::string& server, const AskUser& ask) {
  std::string error_body;
  for (int tries = 0; tries < most_tries; ++tries) {
    auto value = field.read(trim(REIN_TRY(agreed(ask(field.question(server, error_body)))).text));
    if (value) return value;
    error_body = fmt::format("That will not do: {}.\n", value.error().message);
  }
  return fail("cancel");
}

Result<json::Object> answer(const std::string& server, View params, const AskUser& ask) {
  const View form = params["requestedSchema"];
  const json::Object& fields = form["properties"].members();
  if (fields.size() > most_fields) return fail("decline");
  const bool visit = params["mode"].text() == "url";
  const std::string question =
      visit            ? fmt::format("Open this page yourself, if you trust it. Go on?\n{}",
                                     excerpt(params["url"].text(), 2000))
      : fields.empty() ? "Agree?"
                       : fmt::format("Answer its {}?", plural(fields.size(), "question"));
  REIN_TRY(agreed(
      ask({.prompt = fmt::format("{}\n{}", cut_middle(params["message"].text(), 4000), question),
           .options = {Decision::allow, Decision::deny},
           .from = server})));
  if (visit) return json::Object{{"action", "accept"}};
  json::Object content;
  for (std::size_t number = 0; const auto& [name, rule] : fields) {
    const std::string place = fmt::format("{}/{}", ++number, fields.size());
    const bool required = std::ranges::count(form["required"].items(), json::Value(name)) > 0;
    json::Value value = REIN_TRY(fill(FormField(name, rule, required, place), server, ask));
    if (!value.is_null()) content[name] = std::move(value);
  }
  return json::Object{{"action", "accept"}, {"content", std::move(content)}};
}

}  // namespace

json::Object elicit(const std::string& server, View params, const AskUser& ask) {
  auto result = answer(server, params, ask);
  return result ? std::move(*result) : json::Object{{"action", result.error().message}};
}

}  // namespace rein::mcp
