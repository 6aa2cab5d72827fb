#pragma once

#include <string>
#include <vector>

namespace rein::sandbox {

/// What git needs to write, and what would let a command choose the programs that git runs later.
struct GitPaths {
  std::vector<std::string> writable;
  std::vector<std::string> protect;

  /// Protected too, but git would fail on a stand-in for one that is absent.
  std::vector<std::string> protect_or_forbid;
};

/// For the work tree whose `.git` lies in `folder`. It reads files, and never runs git.
GitPaths git_paths(const std::string& folder);

/// What the user's own configuration names, also for work in a `folder` that is no repository.
GitPaths users_git_paths(const std::string& folder);

}  // namespace rein::sandbox
