#pragma once

#include <set>

#include "workspace/changes/change_log.hpp"

namespace rein::workspace {

struct Restoration {
  bool back = true;  ///< To the state before the log's changes, or else to the one after them.

  /// What is overwritten gets a copy, so that the other direction can bring it back. Files also get
  /// the present time, or a build would miss that they have changed.
  bool reversible = false;

  std::set<std::string> kept;  ///< Paths to leave as they are.
};

struct Restored {
  std::set<std::string> written;
  std::set<std::string> removed;
  std::set<std::string> left;  ///< There is no copy of them, or something is in their way.
};

/// Whether it is an object that the log added to a repository which was there before. Those stay,
/// since someone else's commit may refer to them, and git removes them once nothing does.
bool is_new_git_object(const ChangeLog& log, const std::string& path);

/// Changes the files. A full disk is an error, after which a second call finishes the job.
Result<Restored> restore(ChangeLog& log, const Restoration& wanted);

}  // namespace rein::workspace
