#pragma once

#include <functional>
#include <string>
#include <vector>

#include "api/workspace.hpp"

/// Which of a project's files have changed. The programs that list them run in `workspace`, since
/// git may run what the agent wrote.
namespace rein::workspace {

/// The project's files, but for ignored ones, that `changed`; and git's deleted files whose nearest
/// folder did.
std::vector<std::string> changed_files(Workspace& workspace,
                                       const std::function<bool(const std::string&)>& changed,
                                       const std::stop_token& stop);

/// The same for a project that lies on this machine. `own` are rein's folders, whose changes are
/// not the agent's work.
std::vector<std::string> changed_here(Workspace& workspace, const std::vector<std::string>& own,
                                      WallTime from, WallTime to, const std::stop_token& stop);

}  // namespace rein::workspace
