#include "config/folders.hpp"

#include <filesystem>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"

namespace rein::config {
namespace {

std::string xdg(const char* variable, const char* fallback) {
  const std::string base = os::env(variable);
  return (base.starts_with('/') ? base : os::home_folder() + fallback) + "/rein";
}

}  // namespace

Folders Folders::from_environment() {
  if (const std::string home = os::env("REIN_HOME"); !home.empty()) {
    std::error_code ignored;
    const std::string base = std::filesystem::absolute(os::expand_home(home), ignored);
    return {.config = base,
            .state = base + "/state",
            .cache = base + "/cache",
            .runtime = base + "/state/run"};
  }
  const std::string state = xdg("XDG_STATE_HOME", "/.local/state");
  const std::string runtime = os::env("XDG_RUNTIME_DIR");
  return {.config = xdg("XDG_CONFIG_HOME", "/.config"),
          .state = state,
          .cache = xdg("XDG_CACHE_HOME", "/.cache"),
          .runtime = runtime.starts_with('/') && os::is_folder(runtime) ? runtime + "/rein"
                                                                        : state + "/run"};
}

std::string agent_file_in(const std::string& folder) {
  const std::string usual = folder + "/agent.yaml";
  const std::string other = folder + "/agent.yml";
  return !os::exists(usual) && os::exists(other) ? other : usual;
}

bool has_repository(const std::string& folder) { return os::exists(folder + "/.git"); }

std::string repository_root(const std::string& cwd) {
  for (std::string folder = cwd; folder != "/"; folder = os::parent_of(folder))
    if (has_repository(folder)) return folder;
  return cwd;
}

std::string project_file(const std::string& cwd) {
  const std::string root = repository_root(cwd);
  for (std::string folder = cwd;; folder = os::parent_of(folder)) {
    if (std::string file = agent_file_in(folder + "/.rein"); os::exists(file)) return file;
    if (folder == root) return {};
  }
}

}  // namespace rein::config
