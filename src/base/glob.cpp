#include "base/glob.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <vector>

namespace rein {
namespace {

std::string to_regex(std::string_view glob) {
  std::string regex;
  std::vector<const char*> open_braces;
  while (!glob.empty()) {
    std::size_t used = 1;
    const char c = glob[0];
    if (glob.starts_with("**")) {
      used = glob.starts_with("**/") ? 3 : 2;
      regex += used == 3 ? "(?:.*/)?" : ".*";
    } else if (c == '*' || c == '?') {
      regex += c == '*' ? "[^/]*" : "[^/]";
    } else if (c == '[' && glob.find(']', 2) != std::string_view::npos) {
      used = glob.find(']', 2) + 1;
      const std::string range(glob.substr(1, used - 1));
      // The brackets may also be part of a file name, as in app/[id]/page.tsx.
      const std::string set = "[" + (range[0] == '!' ? "^" + range.substr(1) : range);
      const std::string name = RE2::QuoteMeta("[" + range);
      regex += RE2(set, RE2::Quiet).ok() ? fmt::format("(?:{}|{})", set, name) : name;
    } else if (c == '{') {
      open_braces.push_back(glob.data());
      regex += "(?:";
    } else if (!open_braces.empty() && c == ',') {
      regex += '|';
    } else if (!open_braces.empty() && c == '}') {
      // So may the braces, as in a template's {{name}}/setup.py.
      regex += "|" + RE2::QuoteMeta(std::string(open_braces.back(), glob.data() + 1)) + ")";
      open_braces.pop_back();
    } else {
      used = c == '\\' && glob.size() > 1 ? 2 : 1;
      regex += RE2::QuoteMeta(glob.substr(used - 1, 1));
    }
    glob.remove_prefix(used);
  }
  return regex;
}

}  // namespace

std::string glob_regex(std::string_view pattern) {
  if (!pattern.contains('/')) return "(?s)(?:.*/)?" + to_regex(pattern);
  return "(?s)" + to_regex(pattern.substr(pattern.starts_with("./") ? 2 : 0));
}

GlobPattern parse_glob(std::string_view pattern) {
  if (!pattern.contains('/')) return {".", glob_regex(pattern)};
  const auto slash = pattern.rfind('/', pattern.find_first_of("*?[{\\"));
  if (slash == std::string_view::npos) return {".", "(?s)" + to_regex(pattern)};
  const std::string_view rest = pattern.substr(slash + 1);
  return {std::string(pattern.substr(0, slash + 1)), "(?s)" + to_regex(rest.empty() ? "**" : rest)};
}

}  // namespace rein
