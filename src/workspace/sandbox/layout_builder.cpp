// Builds a Layout from a LayoutRequest: first writable paths, then hidden ones, then protected
// ones.

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"
#include "policy/env_files.hpp"
#include "policy/patterns.hpp"
#include "policy/policy.hpp"
#include "workspace/host_workspace.hpp"
#include "workspace/sandbox/credentials.hpp"
#include "workspace/sandbox/git_paths.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {
namespace {

namespace fs = std::filesystem;

using policy::agent_settings;

constexpr std::size_t most_home_folders = 64;

std::string real(const std::string& path) { return os::resolve(path, "/").value_or(path); }

std::string below(const std::string& folder, std::string_view name) {
  return fmt::format("{}/{}", folder == "/" ? "" : folder, name);
}

/// Visits the entries of `folder`, and descends into each folder for which `visit` returns true.
template <class Visit>
void walk(const std::string& folder, Visit visit) {
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    std::error_code ignored;
    const bool is_folder = !it->is_symlink(ignored) && it->is_directory(ignored);
    if (visit(it->path().native(), is_folder) && is_folder) walk(it->path(), visit);
  }
}

class LayoutBuilder {
 public:
  explicit LayoutBuilder(const LayoutRequest& request)
      : request_(request), host_(workspace::make_host({.root = request.root})) {}

  Result<Layout> run() {
    layout_.projects = request_.writable;
    areas_["/"] = request_.sees_host ? Reach::read : Reach::own;
    if (request_.sees_host) lay_out_host();
    for (const std::string& path : request_.readable)
      if (os::exists(path)) areas_[path] = Reach::read;
    for (const std::string& path : request_.writable) areas_[path] = Reach::write;
    const std::vector<GitPaths> repositories = find_projects();
    for (const GitPaths& git : repositories)
      for (const std::string& path : git.writable) areas_.try_emplace(path, Reach::write);
    if (request_.sees_host) show_surroundings();

    hide_credentials();
    for_each_match(request_.hide, [&](const std::string& path) { overrule(path, Reach::hidden); });
    for_each_match(request_.protect, [&](const std::string& path) { overrule(path, Reach::read); });
    for (const std::string& path : settings_) protect_agent_settings(path);
    for (const std::string& path : request_.own) protect_own(path);
    for (const GitPaths& git : repositories) {
      for (const std::string& path : git.protect) protect(path);
      layout_.repositories.insert(git.repositories.begin(), git.repositories.end());
      layout_.signs_commits = layout_.signs_commits || git.mentions_signing;
    }
    request_.read_only ? forbid_all_writes() : pin_parents();
    if (areas_.size() > limits::sandbox_paths)
      return misuse(fmt::format("the sandbox would have to guard {} paths, over the limit of {}",
                                areas_.size(), limits::sandbox_paths),
                    "Have `protect` and `deny` rules name folders instead of many files.");
    if (request_.home_layer) layer_home();
    return std::move(layout_);
  }

 private:
  void lay_out_host() {
    for (const char* path : {"/tmp", "/var/tmp", "/dev"})
      if (os::is_folder(path)) areas_[real(path)] = Reach::own;
    // Nearly all of a machine's sockets are here.
    if (os::is_folder("/run")) areas_["/run"] = Reach::hidden;
    for (const char* path : {"/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"})
      if (os::exists(path) && is_within(real(path), "/run")) areas_[real(path)] = Reach::read;
    if (!request_.caches.empty()) areas_[request_.caches] = Reach::write;
  }

  /// A project in /tmp sees its sibling folders, as it would anywhere else. Otherwise a write to
  /// `../file` would seem to succeed, and vanish with the sandbox.
  void show_surroundings() {
    std::vector<std::string> paths = request_.needed;
    paths.insert(paths.end(), request_.writable.begin(), request_.writable.end());
    for (const std::string& spelled : paths) {
      std::string path = real(spelled);
      if (is_within(path, "/run") && os::is_folder(path) && path != "/run")
        areas_.try_emplace(path, Reach::read);
      while (path != "/" && layout_.at(os::parent_of(path)) != Reach::own)
        path = os::parent_of(path);
      while (path != "/" && !areas_.contains(os::parent_of(path))) path = os::parent_of(path);
      if (path != "/" && os::exists(path)) areas_.try_emplace(path, Reach::read);
    }
  }

  /// The writable folders, and the projects up to two levels below them.
  std::vector<GitPaths> find_projects() {
    std::set<std::string> trees;
    for (const std::string& folder : request_.writable) {
      if (!os::is_folder(folder)) continue;
      for (const std::string_view name : split(agent_settings, ' '))
        settings_.push_back(below(folder, name));
      if (config::has_repository(folder)) trees.insert(folder);
      std::size_t visited = 0;
      walk(folder, [&](const std::string& path, bool /*is_folder*/) {
        const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
        if (is_among(name, agent_settings)) settings_.push_back(path);
        if (name == ".git" && config::has_repository(os::parent_of(path)))
          trees.insert(os::parent_of(path));
        return std::ranges::count(path.substr(folder.size()), '/') < 3 && !name.starts_with('.') &&
               name != "node_modules" && ++visited < 5000;
      });
    }
    std::vector<GitPaths> found;
    for (const std::string& tree : trees) {
      found.push_back(git_paths(tree));
      if (std::ranges::count(request_.writable, tree) == 0) found.back().writable.clear();
    }
    if (const std::string top = config::repository_root(request_.root); top != request_.root) {
      if (layout_.at(top) == Reach::own) areas_.try_emplace(top, Reach::read);
      found.push_back(git_paths(top));
    }
    // With a HEAD of its own, git could take the project's folder itself for a repository.
    found.push_back({.protect = {below(request_.root, "HEAD")}});
    if (!config::has_repository(request_.root)) found.push_back(future_git_paths(request_.root));
    return found;
  }

  /// Finds other projects' env files near this project and in the home folder. The sandbox's start
  /// waits for this search.
  [[nodiscard]] std::vector<std::string> env_files_of_others() const {
    const std::string top = config::repository_root(request_.root);
    policy::EnvSearch search{
        .most_folders = 1000, .with_hidden_folders = false, .skipped = request_.writable};
    search.skipped.push_back(top);
    std::vector<std::string> found;
    for (const std::string& folder : std::set{os::parent_of(top), real(os::home_folder())})
      if (folder != "/" && layout_.at(folder) == Reach::read && !is_within(folder, top))
        std::ranges::move(policy::find_env_files(folder, search), std::back_inserter(found));
    // A link may lead to the project's own file, or the project's link to one of these.
    std::erase_if(found, [&](const std::string& path) {
      return is_within(real(path), top) || real(path) == real(request_.root + "/.env");
    });
    return found;
  }

  /// Under WSL, the user has a second home. PATH shows where it is if the drive is not /mnt/c.
  static std::vector<std::string> windows_credentials() {
    std::set<std::string> homes;
    for (const std::string& name : os::names_in("/mnt/c/Users"))
      homes.insert("/mnt/c/Users/" + name);
    const std::string search_path = os::env("PATH");
    for (const std::string_view folder : split(search_path, ':'))
      if (folder.starts_with('/') && folder.contains("/AppData/"))
        homes.emplace(folder.substr(0, folder.find("/AppData/")));
    std::vector<std::string> paths;
    for (const std::string& home : homes) {
      paths.push_back(home + "/AppData/Roaming");  // Windows programs' ~/.config.
      for (const std::string_view store : split(credential_stores, ' '))
        if (store.starts_with('~')) paths.push_back(home + std::string(store.substr(1)));
    }
    std::erase_if(paths, [](const std::string& path) { return !os::exists(path); });
    return paths;
  }

  void hide_credentials() {
    std::vector<std::string> paths;
    for (const std::string_view store : split(credential_stores, ' '))
      paths.insert(paths.end(), {os::expand_home(store), os::expand_xdg(store)});
    for (const std::string_view name : split(credential_locations, ' ')) {
      const std::string value = os::env(name);
      for (const std::string_view path : split(value, ':'))
        if (path.starts_with('/')) paths.emplace_back(path);
    }
    std::ranges::move(windows_credentials(), std::back_inserter(paths));
    if (request_.sees_host) std::ranges::move(env_files_of_others(), std::back_inserter(paths));
    for (const std::string& path : paths)
      if (!areas_.contains(real(path))) hide(path);  // Unless the user granted exactly this path.
    for (const std::string& path : request_.secret) {
      hide(path);
      if (!os::exists(path)) protect(path, Protection::fixed);
    }
  }

  void hide(const std::string& spelled) {
    const std::string path = real(spelled);
    if (const Reach now = layout_.at(path); now == Reach::hidden || now == Reach::own) return;
    if (!os::exists(path)) {
      layout_.awaited.insert(path);
      return;
    }
    guard_links(spelled, 0);
    areas_[path] = Reach::hidden;
  }

  /// A user's rule applies to everything below its path, whatever else was requested there.
  void overrule(const std::string& spelled, Reach limit) {
    const std::string path = real(spelled);
    for (auto& [area, reach] : areas_)
      if (is_within(area, path) && reach != Reach::own && area != request_.caches)
        reach = std::min(reach, limit);
    limit == Reach::hidden ? hide(spelled) : protect(spelled, Protection::fixed);
  }

  void mark(const std::string& path, Protection protection) {
    Protection& marked = layout_.protections[path];
    marked = std::max(marked, protection);
  }

  void protect(const std::string& spelled, Protection protection = Protection::reviewed) {
    guard_links(spelled, 0);
    const std::string path = real(spelled);
    const bool writable = layout_.at(path) == Reach::write;
    if (writable || protection == Protection::fixed || layout_.protection_of(path))
      mark(path, protection);
    if (!writable) return;
    if (os::exists(path))
      areas_[path] = Reach::read;
    else
      layout_.tripwires.insert(path);
  }

  void protect_agent_settings(const std::string& path) {
    const auto add = [&](const std::string& one) {
      if (is_within(request_.root, real(one))) return;
      protect(one);
      layout_.agent_folders.insert(real(one));
    };
    add(path);
    walk(path, [&](const std::string& inner, bool /*is_folder*/) {
      const auto depth = std::ranges::count(inner.substr(path.size()), '/');
      // A link such as .claude/CLAUDE.md leads to plain instructions.
      if (os::link_target(inner) && !(depth == 1 && inner.ends_with(".md"))) add(inner);
      return !inner.ends_with("/worktrees") && !inner.ends_with("/node_modules");
    });
  }

  /// The user may approve a change to their own settings, wherever those are.
  void protect_own(const std::string& spelled) {
    const std::string path = real(spelled);
    const bool is_users =
        !request_.settings_folder.empty() && is_within(path, request_.settings_folder);
    protect(spelled, is_within(path, "/etc") ? Protection::fixed : Protection::reviewed);
    if (is_users && layout_.at(path) == Reach::read) mark(path, Protection::reviewed);
  }

  void forbid_all_writes() {
    for (auto& [path, reach] : areas_)
      if (reach == Reach::write && path != request_.caches) reach = Reach::read;
    layout_.tripwires.clear();
    layout_.protections.clear();
  }

  /// The ordinary folders of the home, and rein's settings, still come from the host directly.
  void layer_home() {
    const std::string home = real(os::home_folder());
    if (home == "/" || !os::is_folder(home) || layout_.at(home) != Reach::read) return;
    layout_.layered_home = home;
    areas_[home] = Reach::read;
    std::size_t folders = 0;
    for (const std::string& name : os::names_in(home))
      if (const std::string path = below(home, name);
          !layout_.is_private(path) && os::is_folder(path) && !os::link_target(path) &&
          ++folders <= most_home_folders)
        areas_.try_emplace(path, Reach::read);
    if (layout_.is_layered(request_.settings_folder) && os::is_folder(request_.settings_folder))
      areas_[request_.settings_folder] = Reach::read;
  }

  /// A link on the way to a guarded path could be pointed elsewhere.
  void guard_links(const std::string& spelled, int depth) {
    for (std::string part = spelled; part.size() > 1 && depth < 8; part = os::parent_of(part)) {
      const auto target = os::link_target(part);
      if (!target) continue;
      const std::string folder = real(os::parent_of(part));
      if (const std::string link = below(folder, fs::path(part).filename().native());
          layout_.at(link) == Reach::write) {
        layout_.tripwires.insert(link);
        mark(link, Protection::fixed);
      }
      guard_links(fs::path(folder) / *target, depth + 1);
    }
  }

  /// A folder with an entry of its own is a mount point, and those cannot be renamed.
  void pin_parents() {
    std::vector<std::string> paths;
    for (const auto& entry : areas_) paths.push_back(entry.first);
    paths.insert(paths.end(), layout_.tripwires.begin(), layout_.tripwires.end());
    for (const std::string& path : paths)
      for (std::string up = os::parent_of(path);
           !areas_.contains(up) && layout_.at(up) == Reach::write; up = os::parent_of(up))
        if (os::is_folder(up) && !os::names_in(up).empty()) areas_[up] = Reach::write;
  }

  template <class Found>
  void for_each_match(const std::vector<std::string>& patterns, Found found) {
    std::map<std::string, std::vector<policy::PathPattern>> by_folder;
    for (std::string_view text : patterns) {
      while (text.size() > 3 &&
             (text.ends_with("/*") || text.ends_with("/**") || text.ends_with('/')))
        text = text.substr(0, text.rfind('/'));
      const policy::PathPattern pattern(text, *host_, true);
      const bool literal = text.find_first_of("*?[{\\") == std::string_view::npos;
      if (literal) found(fs::path(request_.root) / os::expand_home(text));
      if (!text.contains('/'))
        for (const std::string& folder : request_.writable) by_folder[folder].push_back(pattern);
      else if (!literal)
        by_folder[pattern.anchor()].push_back(pattern);
    }
    for (const auto& entry : by_folder)
      walk(entry.first, [&](const std::string& path, bool /*is_folder*/) {
        const bool match =
            std::ranges::any_of(entry.second, [&](const auto& one) { return one.matches(path); });
        if (match) found(path);
        return !match && !path.ends_with("/.git/objects") && !is_among(path, "/proc /sys /dev");
      });
  }

  const LayoutRequest& request_;
  std::unique_ptr<Workspace> host_;
  Layout layout_;
  decltype(Layout::areas)& areas_ = layout_.areas;
  std::vector<std::string> settings_;
};

}  // namespace

Result<Layout> survey(const LayoutRequest& request) { return LayoutBuilder(request).run(); }

}  // namespace rein::sandbox
