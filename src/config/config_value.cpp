#include "config/config_value.hpp"

#include <algorithm>

#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace rein::config {

namespace {

/// Suggests a replacement for an unknown key: the same key one level down, or a valid key that is
/// close to it.
std::string hint_for_key(const std::string& key, const std::vector<std::string_view>& valid) {
  const auto has = [&](std::string_view name) { return std::ranges::count(valid, name) > 0; };
  if (has("permissions") && is_among(key, "mode allow ask deny protect"))
    return fmt::format("Did you mean `permissions.{}`?", key);
  if (has("sampling") && is_among(key, "temperature top_p top_k max_tokens seed stop num_ctx"))
    return fmt::format("Did you mean `sampling.{}`?", key);
  if (!close_match(key, valid).empty()) return suggest(key, valid, {});
  return fmt::format("The keys here are {}.", join(valid, ", "));
}

}  // namespace

Field Field::child(const Node& member) const {
  if (file_.empty()) return {member, file_, path_};
  const std::string key = excerpt(member.key, 60);
  return {member, file_, path_.empty() ? key : path_ + (path_.ends_with(')') ? ": " : ".") + key};
}

std::string Field::place() const {
  if (file_.empty()) return path_;
  return fmt::format("{}:{}{}{}", file_, node_.line, path_.empty() ? "" : ": ", path_);
}

std::unexpected<Error> Field::wrong(std::string_view problem, std::string hint) const {
  return misuse(fmt::format("{}: {}", place(), problem), std::move(hint));
}

Result<std::vector<Field>> Field::items() const {
  if (node_.kind != Node::Kind::list) return std::vector{*this};
  std::vector<Field> all;
  for (const Node& item : node_.children) {
    const auto name = std::ranges::find(item.children, "name", &Node::key);
    all.emplace_back(
        item, file_,
        fmt::format("{}[{}]{}", path_, all.size(),
                    name == item.children.end() ? "" : " (" + excerpt(name->text, 64) + ")"));
  }
  return all;
}

Result<std::vector<std::string>> Field::texts() const {
  std::vector<std::string> all;
  for (const Field& item : REIN_TRY(items())) all.push_back(REIN_TRY(item.text()));
  return all;
}

std::unexpected<Error> Field::expected(std::string_view what) const {
  std::string found = node_.kind == Node::Kind::list ? "a list" : "a map";
  if (node_.kind == Node::Kind::scalar) found = fmt::format("`{}`", excerpt(node_.text, 60));
  if (node_.kind == Node::Kind::null) found = "nothing";
  return wrong(fmt::format("expected {}, not {}", what, found));
}

Result<std::string> Field::text() const {
  if (node_.kind != Node::Kind::scalar) return expected("text");
  return node_.text;
}

Result<bool> Field::boolean() const {
  const std::string word = lower(trim(node_.text));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return expected("true or false");
}

Result<std::size_t> Field::count(std::size_t least) const {
  const auto number = parse_integer(trim(node_.text));
  if (!number || std::cmp_less(*number, least) || *number > 1'000'000'000)
    return expected(fmt::format("a whole number from {} to 1000000000", least));
  return static_cast<std::size_t>(*number);
}

Result<double> Field::amount() const {
  const auto number = parse_number(trim(node_.text));
  if (!number || *number < 0) return expected("an amount such as 0.50");
  return *number;
}

Result<Duration> Field::duration() const {
  const auto duration = parse_duration(trim(node_.text));
  if (!duration || *duration == Duration::zero())
    return expected("a duration above zero, such as 500ms, 5s or 3m");
  return *duration;
}

Result<> Field::expect_map() const {
  if (node_.kind == Node::Kind::map || node_.kind == Node::Kind::null) return {};
  return expected("lines of `key: value`");
}

Result<std::size_t> Field::one_of(Names choices) const {
  const std::string word = lower(trim(REIN_TRY(text())));
  const auto found = std::ranges::find(choices, word);
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  return wrong(fmt::format("unknown value `{}`", excerpt(node_.text, 60)),
               suggest(word, choices, fmt::format("The choices are {}.", join(choices, ", "))));
}

Result<> read_map(const Field& map, const Keys& keys) {
  REIN_TRY(map.expect_map());
  for (const Node& member : map.node().children) {
    const auto key = std::ranges::find(keys, member.key, &ConfigKey::name);
    if (key == keys.end()) {
      std::vector<std::string_view> valid;
      std::ranges::transform(keys, std::back_inserter(valid), &ConfigKey::name);
      return map.child(member).wrong("unknown key", hint_for_key(member.key, valid));
    }
    if (member.kind != Node::Kind::null) REIN_TRY(key->read(map.child(member)));
  }
  return {};
}

}  // namespace rein::config
