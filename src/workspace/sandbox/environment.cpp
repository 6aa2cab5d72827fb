#include "workspace/sandbox/environment.hpp"

#include <algorithm>

#include "base/net/url.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"
#include "workspace/sandbox/credentials.hpp"

namespace rein::sandbox {
namespace {

std::string or_else(const std::string& value, const std::string& fallback) {
  return value.empty() ? fallback : value;
}

/// Returns what `go env` would, without the time that it takes to run.
std::string go_setting(const std::string& name) {
  std::string value = os::env(name);
  const std::string defaults =
      os::resolve(os::find_program("go").value_or("/usr/bin/go") + "/../../go.env", "/")
          .value_or("");
  for (const std::string& file : {os::expand_xdg("~/.config/go/env"), defaults}) {
    const std::string saved = value.empty() ? os::read_range(file, 0, 65536).value_or("") : "";
    for (const std::string_view line : split_lines(saved))
      if (line.starts_with(name + "=")) value = trim(line.substr(name.size() + 1));
  }
  return value;
}

bool has_crate(const std::string& folder, int depth) {
  if (os::exists(folder + "/Cargo.toml")) return true;
  return depth > 0 && std::ranges::any_of(os::names_in(folder), [&](const std::string& name) {
           return !name.starts_with('.') && name != "node_modules" &&
                  has_crate(fmt::format("{}/{}", folder, name), depth - 1);
         });
}

void add_go(std::vector<std::string>& env, const LayoutRequest& request) {
  const std::string path = or_else(go_setting("GOPATH"), os::expand_home("~/go"));
  const std::string downloads =
      or_else(go_setting("GOMODCACHE"), path.substr(0, path.find(':')) + "/pkg/mod") +
      "/cache/download";
  // A module cache has the layout of a proxy.
  if (os::is_folder(downloads))
    env.push_back(fmt::format("GOPROXY=file://{},{}",
                              replace_all(net::escape(downloads), "%2F", "/"),
                              or_else(go_setting("GOPROXY"), "direct")));
  // Go would take the placeholder for a broken repository, and refuse to build.
  if (!config::has_repository(config::repository_root(request.root)))
    env.push_back("GOFLAGS=" + std::string(trim(go_setting("GOFLAGS") + " -buildvcs=false")));
}

}  // namespace

std::vector<std::string> environment_for(const LayoutRequest& request,
                                         const config::SandboxSettings& settings) {
  std::vector<std::string> env;
  for (const std::string_view name : split(withheld_variables, ' ')) env.emplace_back(name);
  for (const auto& [name, folder] : {std::pair("GOCACHE", "go-build"),
                                     {"GOPATH", "go"},
                                     {"GOMODCACHE", "go/pkg/mod"},
                                     {"CARGO_HOME", "cargo"},
                                     {"npm_config_cache", "npm"},
                                     {"YARN_CACHE_FOLDER", "yarn"},
                                     {"PIP_CACHE_DIR", "pip"},
                                     {"UV_CACHE_DIR", "uv"},
                                     {"CCACHE_DIR", "ccache"}})
    env.push_back(fmt::format("{}={}/{}", name, request.caches, folder));
  env.emplace_back("NPM_CONFIG_CACHE");
  add_go(env, request);
  if (settings.network_kind() == config::Network::Kind::none)
    env.emplace_back("CARGO_NET_OFFLINE=true");
  for (const std::string& kept : settings.env.value_or(std::vector<std::string>()))
    std::erase_if(
        env, [&](const std::string& entry) { return entry.substr(0, entry.find('=')) == kept; });
  return env;
}

std::vector<std::string> proxy_environment(int port, bool for_loopback) {
  std::vector<std::string> env{"NODE_USE_ENV_PROXY=1", "ALL_PROXY", "all_proxy"};
  for (const std::string_view name : split("HTTP_PROXY http_proxy HTTPS_PROXY https_proxy", ' '))
    env.push_back(fmt::format("{}=http://127.0.0.1:{}", name, port));
  for (const char* name : {"NO_PROXY", "no_proxy"})
    env.push_back(for_loopback ? name : fmt::format("{}=localhost,127.0.0.1,::1", name));
  return env;
}

std::vector<std::string> cache_seeds(const LayoutRequest& request) {
  const std::string cargo = or_else(os::env("CARGO_HOME"), os::expand_home("~/.cargo"));
  std::vector<std::string> parts{"/config", "/config.toml"};
  if (os::exists(cargo + "/registry") &&
      (has_crate(request.root, 2) || has_crate(config::repository_root(request.root), 0)))
    parts.insert(parts.end(), {"/registry/index", "/registry/cache"});
  std::vector<std::string> seeds;
  for (const std::string& part : parts)
    seeds.insert(seeds.end(), {cargo + part, fmt::format("{}/cargo{}", request.caches, part)});
  return seeds;
}

}  // namespace rein::sandbox
