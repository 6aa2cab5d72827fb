#include "harness/text_calls/text_cursor.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein::text_calls {

void TextCursor::skip_space() {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
}

bool TextCursor::take(std::string_view literal) {
  skip_space();
  if (!rest.starts_with(literal)) return false;
  rest.remove_prefix(literal.size());
  return true;
}

std::optional<std::string_view> TextCursor::until(std::string_view end) {
  const auto at = rest.find(end);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view before = rest.substr(0, at);
  rest.remove_prefix(at + end.size());
  return before;
}

std::optional<json::Value> TextCursor::string() {
  if (constexpr std::string_view gemma = "<|\"|>"; take(gemma)) {
    const auto text = until(gemma);
    return text ? std::optional(json::Value(*text)) : std::nullopt;
  }
  if (!rest.starts_with('"') && !rest.starts_with('\'')) return std::nullopt;
  const std::string quote(rest.starts_with(std::string(3, rest[0])) ? 3 : 1, rest[0]);
  std::string strict = "\"";
  for (rest.remove_prefix(quote.size()); !rest.starts_with(quote); rest.remove_prefix(1)) {
    if (rest.size() < 2) return std::nullopt;
    const char c = rest[0];
    if (c == '\\' && std::string_view("\"\\/bfnrtu'").contains(rest[1])) {
      strict += rest[1] == '\'' ? "'" : rest.substr(0, 2);
      rest.remove_prefix(1);
    } else if (c == '\\' || c == '"' || static_cast<unsigned char>(c) < ' ') {
      strict += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      strict += c;
    }
  }
  rest.remove_prefix(quote.size());
  auto parsed = json::parse(strict + '"');
  return parsed ? std::optional(std::move(*parsed)) : std::nullopt;
}

std::optional<json::Value> TextCursor::value(int depth) {
  static const RE2 bare_key(R"(([A-Za-z_]\w*))");
  static const RE2 constant(R"((-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|[Tt]rue|[Ff]alse|null|None)\b)");
  if (std::cmp_greater(depth, limits::json_depth / 2)) return std::nullopt;
  std::string word;
  if (take("[")) {
    json::Array items;
    while (!take("]")) {
      auto item = value(depth + 1);
      if (!item || (!take(",") && !rest.starts_with(']'))) return std::nullopt;
      items.push_back(std::move(*item));
    }
    return items;
  }
  if (take("{")) {
    json::Object members;
    while (!take("}")) {
      const auto key = take(bare_key, &word) ? json::Value(word) : string();
      auto member = key && take(":") ? value(depth + 1) : std::nullopt;
      if (!member || (!take(",") && !rest.starts_with('}'))) return std::nullopt;
      members[key->get_string()] = std::move(*member);
    }
    return members;
  }
  if (!take(constant, &word)) return string();
  const auto parsed = json::parse(word == "None" ? "null" : lower(word));
  return parsed ? std::optional(*parsed) : std::nullopt;
}

}  // namespace rein::text_calls
