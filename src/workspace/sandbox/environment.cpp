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

/// Whether a tool can write where `variable` says, or else in its `usual` folder.
bool is_covered(const Layout& layout, const char* variable, const char* usual) {
  const std::string folder = or_else(os::env(variable), os::expand_xdg(usual));
  return layout.is_private(os::resolve(folder, "/").value_or(""));
}

void add_go_proxy(std::vector<std::string>& env) {
  const std::string path = or_else(go_setting("GOPATH"), os::expand_home("~/go"));
  const std::string downloads =
      or_else(go_setting("GOMODCACHE"), path.substr(0, path.find(':')) + "/pkg/mod") +
      "/cache/download";
  // A module cache has the layout of a proxy.
  if (os::is_folder(downloads))
    env.push_back(fmt::format("GOPROXY=file://{},{}",
                              replace_all(net::escape(downloads), "%2F", "/"),
                              or_else(go_setting("GOPROXY"), "direct")));
}

}  // namespace

std::vector<std::string> environment_for(const LayoutRequest& request, const Layout& layout,
                                         const config::SandboxSettings& settings) {
  std::vector<std::string> env;
  for (const std::string_view name : split(withheld_variables, ' ')) env.emplace_back(name);
  for (const auto& [name, usual, folder] : {std::tuple("GOCACHE", "~/.cache/go-build", "go-build"),
                                            {"GOPATH", "~/go", "go"},
                                            {"CARGO_HOME", "~/.cargo", "cargo"},
                                            {"npm_config_cache", "~/.npm", "npm"},
                                            {"XDG_CACHE_HOME", "~/.cache", "cache"}})
    if (!is_covered(layout, name, usual))
      env.push_back(fmt::format("{}={}/{}", name, request.caches, folder));
  for (const char* name :
       {"NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER", "PIP_CACHE_DIR", "UV_CACHE_DIR", "CCACHE_DIR"})
    if (!is_covered(layout, name, "~/.cache")) env.emplace_back(name);
  if (!is_covered(layout, "GOMODCACHE", "~/go/pkg/mod") || !is_covered(layout, "GOPATH", "~/go")) {
    env.push_back(fmt::format("GOMODCACHE={}/go/pkg/mod", request.caches));
    add_go_proxy(env);
  }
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

std::vector<std::string> cache_seeds(const LayoutRequest& request, const Layout& layout) {
  if (is_covered(layout, "CARGO_HOME", "~/.cargo")) return {};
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
