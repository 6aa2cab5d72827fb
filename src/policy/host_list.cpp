#include "policy/host_list.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "policy/patterns.hpp"

namespace rein::policy {
namespace {

/// Each line has the hosts that one package manager needs for an install.
constexpr auto registries = std::to_array<std::string_view>({
    "pypi.org files.pythonhosted.org",
    "registry.npmjs.org registry.yarnpkg.com",
    "index.crates.io static.crates.io crates.io",
    "proxy.golang.org sum.golang.org",
    "rubygems.org index.rubygems.org",
    "repo.maven.apache.org repo1.maven.org",
    "services.gradle.org plugins.gradle.org plugins-artifacts.gradle.org",
    "repo.packagist.org packagist.org",
    "github.com codeload.github.com raw.githubusercontent.com objects.githubusercontent.com "
    "release-assets.githubusercontent.com",
});

bool has_port(std::string_view entry) { return !entry.ends_with(']') && entry.contains(':'); }

/// The usual names of this machine stand for each other.
bool covers_url(const std::string& entry, const net::Url& to) {
  return covers(entry, to.host, to.port) ||
         (to.is_loopback() &&
          (covers(entry, "localhost", to.port) || covers(entry, "127.0.0.1", to.port)));
}

/// This machine has many services, so a grant for one of them must name its port.
bool grant_covers(const std::string& entry, const net::Url& to) {
  return covers_url(entry, to) && (!to.is_loopback() || has_port(entry));
}

}  // namespace

bool covers(std::string_view entry, const std::string& host, int port) {
  const auto named = net::Url::parse(fmt::format("http://{}", entry));
  if (!named || (has_port(entry) && named->port != port)) return false;
  return named->host == host ||
         (named->host.starts_with("*.") && host.ends_with(named->host.substr(1)));
}

HostList::Access HostList::access(const net::Url& to) const {
  const auto denies = [&](const std::string& pattern) {
    return TextPattern(pattern).matches(to.host);
  };
  // `fetch(*)` is a way to turn that tool off, and says nothing against the listed hosts.
  if (std::ranges::any_of(denied, [&](const auto& one) { return one != "*" && denies(one); }))
    return Access::denied;
  if (std::ranges::any_of(listed, [&](const auto& one) { return covers_url(one, to); }))
    return Access::allowed;
  if (!grants || std::ranges::any_of(denied, denies)) return Access::denied;
  return std::ranges::any_of(grants->values("fetch"),
                             [&](const auto& entry) { return grant_covers(entry, to); })
             ? Access::allowed
             : Access::unknown;
}

bool HostList::names(const net::Url& to) const {
  const auto is_exact = [&](const std::string& entry) {
    return !entry.starts_with('*') && covers(entry, to.host, to.port);
  };
  if (std::ranges::any_of(listed, is_exact)) return true;
  // An answer about a name says nothing about this machine's services, unless it has their port.
  return grants && std::ranges::any_of(grants->values("fetch"), [&](const std::string& entry) {
           return has_port(entry) && is_exact(entry);
         });
}

std::vector<std::string> entries_for(const net::Url& to) {
  if (to.is_loopback()) return {fmt::format("localhost:{}", to.port)};
  const std::string host = to.host.contains(':') ? "[" + to.host + "]" : to.host;
  if (to.port != 80 && to.port != 443) return {fmt::format("{}:{}", host, to.port)};
  std::vector<std::string> entries{host};
  for (const std::string_view registry : registries)
    if (is_among(host, registry))
      for (const std::string_view other : split(registry, ' '))
        if (other != host) entries.emplace_back(other);
  return entries;
}

std::vector<std::string> grants_for(const net::Url& to) {
  std::vector<std::string> rules = entries_for(to);
  for (std::string& rule : rules) rule = grant_of("fetch", rule);
  return rules;
}

}  // namespace rein::policy
