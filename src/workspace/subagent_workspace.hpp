#pragma once

#include <memory>

#include "api/workspace.hpp"

namespace rein::workspace {

/// Returns a subagent's view of its parent's workspace. It does not forward `begin`, `settle` or
/// `close`.
std::unique_ptr<Workspace> borrow(Workspace& parent);

/// Like `borrow`, but rooted in the git worktree `.worktrees/NAME` on the branch NAME, which is
/// created from HEAD if it is missing. The worktree is inside the project, so no sandbox has to be
/// widened.
Result<std::unique_ptr<Workspace>> borrow_worktree(Workspace& parent, const std::string& name,
                                                   const std::stop_token& stop);

}  // namespace rein::workspace
