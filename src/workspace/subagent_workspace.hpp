#pragma once

#include <memory>

#include "api/workspace.hpp"

namespace rein::workspace {

/// A sub-agent's view of its parent's workspace, which it neither begins, settles nor closes.
std::unique_ptr<Workspace> borrow(Workspace& whole);

/// The same, rooted in the git worktree `.worktrees/NAME` on the branch NAME, which it makes from
/// HEAD unless it is there. It lies in the project, so that no sandbox has to be widened for it.
Result<std::unique_ptr<Workspace>> borrow_worktree(Workspace& whole, const std::string& name,
                                                   const std::stop_token& stop);

}  // namespace rein::workspace
