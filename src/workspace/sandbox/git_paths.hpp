#pragma once

#include <string>
#include <vector>

namespace rein::sandbox {

/// The paths that git must write, and those through which a command could make git run programs.
struct GitPaths {
  std::vector<std::string> writable;
  std::vector<std::string> protect;

  /// Also protected, but git would fail on a placeholder for one that is absent.
  std::vector<std::string> protect_or_forbid;
};

/// Returns the paths for the worktree whose `.git` is in `folder`. It reads files, and never runs
/// git.
GitPaths git_paths(const std::string& folder);

/// Returns the paths named by the user's own git configuration. `folder` need not be a repository.
GitPaths users_git_paths(const std::string& folder);

}  // namespace rein::sandbox
