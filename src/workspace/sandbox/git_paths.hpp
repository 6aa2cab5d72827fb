#pragma once

#include <string>
#include <vector>

namespace rein::sandbox {

/// The paths that git must write, and those through which a command could make git run programs.
struct GitPaths {
  std::vector<std::string> writable;
  std::vector<std::string> protect;
  std::vector<std::string> repositories;
  /// The to-do lists of rebases. git must write them, but they can hold commands.
  std::vector<std::string> rebase_lists;
  bool mentions_signing = false;
};

/// Returns the paths for the worktree whose `.git` is in `folder`. It reads files, and never runs
/// git.
GitPaths git_paths(const std::string& folder);

/// Whether git could take `folder` itself for a repository, and find settings or hooks there.
bool may_be_bare_repository(const std::string& folder);

/// Returns the paths of `git_paths`, and those of a bare repository that `folder` may be.
GitPaths all_git_paths(const std::string& folder);

/// The same for a folder with no `.git` of its own: the paths that `git init` would make there.
GitPaths future_git_paths(const std::string& folder);

}  // namespace rein::sandbox
