#pragma once

#include "api/checkpoints.hpp"
#include "workspace/changes/change_log.hpp"

namespace rein::undo {

/// Version 1 of the store was a git directory with a snapshot of the project before and after each
/// turn. This adds what differs between the two snapshots of `step` to `log`.
Result<> import_snapshots(const std::string& git_folder, const std::string& root,
                          const Checkpoints::TurnChanges& step, workspace::ChangeLog& log);

}  // namespace rein::undo
