#pragma once

#include <functional>
#include <string>
#include <vector>

#include "api/workspace.hpp"

/// Finds a project's changed files. The programs that list them run in `workspace`, since git may
/// run code that the agent wrote.
namespace rein::workspace {

/// Returns the project's unignored files for which `changed` is true, and the deleted tracked files
/// whose nearest existing folder has changed.
std::vector<std::string> changed_files(Workspace& workspace,
                                       const std::function<bool(const std::string&)>& changed,
                                       const std::stop_token& stop);

/// Like `changed_files`, for a project on this machine. Changes in `own`, rein's folders, are
/// skipped.
std::vector<std::string> changed_here(Workspace& workspace, const std::vector<std::string>& own,
                                      WallTime from, WallTime to, const std::stop_token& stop);

}  // namespace rein::workspace
