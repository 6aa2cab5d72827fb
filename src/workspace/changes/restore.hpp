#pragma once

#include <set>

#include "workspace/changes/change_log.hpp"

namespace rein::workspace {

struct Restoration {
  /// True restores the state before the log's changes; false, the state after them.
  bool back = true;

  /// Copy whatever is overwritten, so that the opposite direction can bring it back. Also give
  /// restored files the current time, or a build would miss that they have changed.
  bool reversible = false;

  std::set<std::string> kept;  ///< Paths to leave as they are.
};

struct RestoredPaths {
  std::set<std::string> written;
  std::set<std::string> removed;
  std::set<std::string> left;  ///< Not restored: there is no copy, or something is in the way.
};

/// Whether `path` is a git object that the agent added to an existing repository. Such objects are
/// kept, since someone else's commit may refer to them, and git removes them once nothing does.
bool is_new_git_object(const ChangeLog& log, const std::string& path);

/// Restores the files. A full disk is an error; once there is space, a second call finishes the
/// job.
Result<RestoredPaths> restore(ChangeLog& log, const Restoration& wanted);

}  // namespace rein::workspace
