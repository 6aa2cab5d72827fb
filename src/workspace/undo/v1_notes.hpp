#pragma once

#include <map>
#include <set>
#include <string>

#include "base/result.hpp"
#include "base/time.hpp"

namespace rein::undo {

/// In version 1 of the store, a snapshot's id is `COMMIT@TIME`, with the nanoseconds at which it
/// was begun.
std::string commit_of(const std::string& id);
WallTime time_of(const std::string& id);

/// A snapshot is a commit with no parent, and this is its message: what the tree does not tell, so
/// that a file of which there is no copy is never taken for one that was added. No I/O.
struct SnapshotNotes {
  std::set<std::string> left_out;  ///< Too large, hidden, unreadable, or no regular file.
  std::set<std::string> ignored;   ///< A folder's name ends in `/`.

  /// The snapshot just before this one, if `arrivals` could be told against it.
  std::string follows;

  /// Files that are older than that snapshot and were not in it under any name, with their births.
  std::map<std::string, WallTime> arrivals;

  [[nodiscard]] bool ignores(const std::string& path) const;

  static Result<SnapshotNotes> decode(std::string_view message);
};

}  // namespace rein::undo
