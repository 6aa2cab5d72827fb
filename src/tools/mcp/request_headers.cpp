#include "tools/mcp/request_headers.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "tools/mcp/transport.hpp"

namespace rein::mcp {
namespace {

using json::View;

bool is_primitive(View type) {
  if (!type.value().is_array()) return is_among(type.text(), "string integer boolean");
  return std::ranges::all_of(type.items(),
                             [](View one) { return is_primitive(one) || one.text() == "null"; });
}

Result<> add_mark(View schema, const std::vector<std::string>& path,
                  std::vector<HeaderParameter>& found) {
  static const RE2 token(R"([\w!#$%&'*+.^`|~-]+)");
  const std::string name = schema["x-mcp-header"].string();
  const auto wrong = [&](std::string_view why) {
    return fail(fmt::format("its `x-mcp-header` `{}` {}", excerpt(name, 40), why));
  };
  if (!RE2::FullMatch(name, token)) return wrong("is not the name of a header");
  if (path.empty()) return wrong("is not on a plain property");
  if (!is_primitive(schema["type"])) return wrong("is not on a string, an integer or a boolean");
  if (std::ranges::any_of(found, [&](const auto& one) { return lower(one.name) == lower(name); }))
    return wrong("is there twice");
  found.push_back({name, path});
  return {};
}

/// `reachable` means that only `properties` lead from the root to `schema`, by the keys in `path`.
Result<> find_marks(View schema, const std::vector<std::string>& path, bool reachable,
                    std::vector<HeaderParameter>& found) {
  for (const View item : schema.items()) REIN_TRY(find_marks(item, {}, false, found));
  for (const auto& [keyword, value] : schema.members()) {
    if (keyword == "x-mcp-header") {
      REIN_TRY(add_mark(schema, path, found));
    } else if (is_among(keyword,
                        "properties patternProperties dependentSchemas $defs definitions")) {
      const bool stays_reachable = reachable && keyword == "properties";
      for (const auto& [key, member] : View(value).members()) {
        std::vector<std::string> below = path;
        below.emplace_back(key.data(), key.size());
        if (!stays_reachable) below.clear();
        REIN_TRY(find_marks(member, below, stays_reachable, found));
      }
    } else if (!is_among(keyword, "const default enum examples")) {
      REIN_TRY(find_marks(value, {}, false, found));
    }
  }
  return {};
}

std::string header_value(View value) {
  if (const auto number = value.number(); number && *number == std::trunc(*number))
    return fmt::format("{:.0f}", *number);
  if (!value.value().is_string()) return header_value(json::Value(json::dump(value.value())));
  const std::string_view text = value.text();
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }) &&
                     !text.empty() && trim(text) == text &&
                     !(text.starts_with("=?base64?") && text.ends_with("?="));
  return plain ? std::string(text) : fmt::format("=?base64?{}?=", base64(text));
}

}  // namespace

Result<std::vector<HeaderParameter>> header_parameters(View schema) {
  std::vector<HeaderParameter> found;
  REIN_TRY(find_marks(schema, {}, true, found));
  return found;
}

std::vector<std::string> request_headers(View request,
                                         const std::vector<HeaderParameter>& parameters) {
  std::vector<std::string> headers{fmt::format("MCP-Protocol-Version: {}", stateless_revision),
                                   "Mcp-Method: " + request["method"].string()};
  const View params = request["params"];
  if (const View name = params["name"] ? params["name"] : params["uri"])
    headers.push_back("Mcp-Name: " + header_value(name));
  for (const HeaderParameter& parameter : parameters) {
    View value = params["arguments"];
    for (const std::string& key : parameter.path) value = value[key];
    if (value)
      headers.push_back(fmt::format("Mcp-Param-{}: {}", parameter.name, header_value(value)));
  }
  return headers;
}

}  // namespace rein::mcp
