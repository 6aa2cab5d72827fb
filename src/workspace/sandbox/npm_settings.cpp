#include "workspace/sandbox/npm_settings.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "policy/patterns.hpp"
#include "workspace/host_workspace.hpp"

namespace rein::sandbox {
namespace {

/// Any setting may hold a token, so this keeps only registries, switches and a few known others.
std::string public_npm_settings(std::string_view text) {
  static const RE2 registry(
      R"re(((?:@[\w.-]+:)?registry) *= *"?(https?://)(?:[^/]*@)?([^\s"?#@]+)"?)re");
  static const RE2 harmless(R"([a-z][a-z-]* *= *(true|false|\d{1,4})|)"
                            R"((cafile|save-prefix|loglevel|init[.-][a-z.-]+) *=.*)");
  std::string kept;
  for (const std::string_view line : split_lines(text)) {
    std::string key;
    std::string scheme;
    std::string rest;
    if (RE2::FullMatch(trim(line), registry, &key, &scheme, &rest))
      kept += fmt::format("{}={}{}\n", key, scheme, rest);
    else if (RE2::FullMatch(trim(line), harmless))
      kept.append(trim(line)).append("\n");
  }
  return kept;
}

}  // namespace

std::vector<std::string> share_npm_settings(const LayoutRequest& request, const Layout& layout,
                                            const std::string& folder) {
  const std::string path = os::resolve(os::expand_home("~/.npmrc"), "/").value_or("");
  if (layout.at(path) != Reach::hidden || !os::env("NPM_CONFIG_USERCONFIG").empty() ||
      !os::env("npm_config_userconfig").empty())
    return {};
  const std::string kept = public_npm_settings(os::read_file(path, limits::mib).value_or(""));
  if (kept.empty()) return {};
  const auto host = workspace::make_host({.root = request.root});
  const auto hides_it = [&](const std::string& rule) {
    return policy::PathPattern(rule, *host, true).matches(path);
  };
  const std::string copy = folder + "/npmrc";
  if (std::ranges::any_of(request.hide, hides_it) ||
      !os::replace_file(copy, kept, os::private_file))
    return {};
  return {"NPM_CONFIG_USERCONFIG=" + copy};
}

}  // namespace rein::sandbox
