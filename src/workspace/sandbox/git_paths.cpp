#include "workspace/sandbox/git_paths.hpp"

#include <re2/re2.h>

#include "api/workspace.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/folder_access.hpp"

namespace rein::sandbox {
namespace {

std::string content_of(const std::string& path) {
  return os::read_range(path, 0, limits::mib).value_or("");
}

/// Returns the path that a one-line file such as `.git` or `gitdir` names.
std::string pointed_to(const std::string& file, std::string_view prefix) {
  const std::string text = content_of(file);
  if (text.empty() || !text.starts_with(prefix)) return {};
  return os::resolve(trim(text.substr(prefix.size())), os::parent_of(file)).value_or("");
}

std::vector<std::string> folders_in(const std::string& folder) {
  std::vector<std::string> found;
  FolderAccess access;
  access.add(folder);
  for (const std::string& name : os::names_in(folder))
    if (std::string path = fmt::format("{}/{}", folder, name);
        os::is_folder(path) && !os::link_target(path))
      found.push_back(std::move(path));
  return found;
}

class GitPathFinder {
 public:
  explicit GitPathFinder(std::string tree) : tree_(std::move(tree)) {}

  void add_repository(const std::string& folder) {
    paths.repositories.push_back(folder);
    add_hooks(folder + "/hooks");
    paths.protect.push_back(folder + "/commondir");
    add_config(folder + "/config", 0);
    std::vector<std::string> trees = folders_in(folder + "/worktrees");
    for (const std::string& linked : trees)
      for (const char* name : {"/commondir", "/gitdir"}) paths.protect.push_back(linked + name);
    trees.push_back(folder);
    for (const std::string& one : trees) {
      add_config(one + "/config.worktree", 0);
      paths.rebase_lists.push_back(one + "/rebase-merge/git-rebase-todo");
    }
    add_submodules(folder + "/modules");
  }

  /// Adds a config file, the files that it includes, and the hooks folder that it names.
  void add_config(const std::string& file, int depth) {
    static const RE2 setting(R"re((?i)^\s*(hooksPath|path)\s*=\s*"?([^"#;]*[^"#;\s]))re");
    paths.protect.push_back(file);
    const std::string text = content_of(file);
    static const RE2 signing("(?i)signingkey|gpgsign", RE2::Latin1);
    paths.mentions_signing = paths.mentions_signing || RE2::PartialMatch(text, signing);
    bool includes = false;
    for (const std::string_view line : split_lines(text)) {
      if (trim(line).starts_with('[')) includes = lower(trim(line)).starts_with("[include");
      std::string key;
      std::string value;
      if (!RE2::PartialMatch(line, setting, &key, &value)) continue;
      const bool hooks = lower(key) != "path";
      value = os::expand_home(value);
      if (!value.starts_with('/')) value.insert(0, (hooks ? tree_ : os::parent_of(file)) + "/");
      if (hooks)
        add_hooks(value);
      else if (includes && depth < 3)
        add_config(value, depth + 1);
    }
  }

  void add_users_config() {
    for (const std::string& file :
         {os::expand_home("~/.gitconfig"), os::expand_xdg("~/.config/git/config"),
          os::env("GIT_CONFIG_GLOBAL"), std::string("/etc/gitconfig")})
      if (file.starts_with('/')) add_config(file, 0);
  }

  GitPaths paths;

 private:
  /// Adds a hooks folder and the scripts that its hooks link to or, as with husky, delegate to.
  void add_hooks(const std::string& folder) {
    paths.protect.push_back(folder.ends_with("/.husky/_") ? os::parent_of(folder) : folder);
    FolderAccess access;
    access.add(folder);
    for (const std::string& name : os::names_in(folder))
      if (std::string hook = fmt::format("{}/{}", folder, name); os::link_target(hook))
        paths.protect.push_back(std::move(hook));
  }

  /// A submodule's name may hold slashes, so its repository may lie some folders down.
  void add_submodules(const std::string& folder) {
    for (const std::string& one : folders_in(folder))
      os::exists(one + "/HEAD") ? add_repository(one) : add_submodules(one);
  }

  std::string tree_;
};

/// Whether `folder` is a submodule's repository inside that of a project above `tree`.
bool is_submodule(const std::string& tree, const std::string& folder) {
  const auto at = folder.rfind("/.git/");
  return at != std::string::npos && is_within(tree, folder.substr(0, at)) &&
         folder.substr(at).contains("/modules/");
}

}  // namespace

GitPaths git_paths(const std::string& folder) {
  const std::string dot_git = folder + "/.git";
  GitPathFinder finder(folder);
  std::string repository = dot_git;
  bool vouched_for = !os::link_target(dot_git);
  if (!os::is_folder(dot_git)) {
    finder.paths.protect.push_back(dot_git);
    // A `.git` file can name any folder, so the folder becomes writable only if it points back.
    repository = pointed_to(dot_git, "gitdir:");
    const bool linked = os::parent_of(repository).ends_with("/worktrees") &&
                        pointed_to(repository + "/gitdir", "") == dot_git;
    vouched_for = linked || is_submodule(folder, repository);
    if (linked) repository = os::parent_of(os::parent_of(repository));
  }
  if (repository.empty() || !os::is_folder(repository)) return finder.paths;
  if (vouched_for) finder.paths.writable.push_back(repository);
  finder.add_repository(repository);
  finder.add_users_config();
  return finder.paths;
}

bool may_be_bare_repository(const std::string& folder) {
  const auto holds = [&](const char* name) {
    return os::exists(folder + name) || os::link_target(folder + name);
  };
  if (!holds("/HEAD") || !(holds("/config") || holds("/hooks") || holds("/commondir")))
    return false;
  if (os::is_folder(folder + "/HEAD") && !os::link_target(folder + "/HEAD")) return false;
  // A linked worktree's folder is covered with the repository that holds it.
  const std::string parent = os::parent_of(folder);
  return !parent.ends_with("/worktrees") || !holds("/commondir") ||
         !may_be_bare_repository(os::parent_of(parent));
}

GitPaths all_git_paths(const std::string& folder) {
  GitPathFinder finder(folder);
  if (os::exists(folder + "/.git")) finder.paths = git_paths(folder);
  if (may_be_bare_repository(folder)) finder.add_repository(folder);
  return finder.paths;
}

GitPaths future_git_paths(const std::string& folder) {
  GitPathFinder finder(folder);
  finder.add_repository(folder + "/.git");
  finder.add_users_config();
  return finder.paths;
}

}  // namespace rein::sandbox
