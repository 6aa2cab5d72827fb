#pragma once

#include <optional>
#include <string>

#include "api/workspace.hpp"

namespace rein::policy {

/// A line that is only an ordinary `git push` to one of the project's remotes.
struct GitPush {
  std::string line;  ///< The same line, naming its remote.
  std::string url;
  bool needs_keys = false;  ///< It cannot work in the sandbox.

  /// Outside the sandbox it would run nothing that the agent can write, such as a hook that starts
  /// the project's tests. Only then may the user's answer be remembered.
  bool runs_only_git = false;
};

/// Reads the repository's settings on the host. Returns nothing for any other line, and for a push
/// that forces or deletes.
std::optional<GitPush> plain_git_push(std::string_view line, Workspace& workspace);

}  // namespace rein::policy
