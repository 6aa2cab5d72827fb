#pragma once

#include <map>

#include "api/checkpoints.hpp"
#include "workspace/undo/file_diff.hpp"

namespace rein::undo {

/// The project's files that one tool call changes, as they were before it. A turn's log has a copy
/// only from before the turn, so this class keeps the text of a file that the turn has changed
/// already, within a limit. Not thread-safe.
class CallChanges {
 public:
  explicit CallChanges(std::string root) : root_(std::move(root)) {}

  /// Call before each change to `path`. `current` is null if the turn's log is about to copy it.
  void note(const std::string& path, const DiffSide* current);

  /// Returns the turn's copy of a path.
  using SavedCopy = std::function<DiffSide(const std::string& path)>;

  /// A diff of bounded size from before the call until now, without ignored files and build output.
  [[nodiscard]] std::string diff(const SavedCopy& saved, const ChangeWatch::IsHidden& hidden) const;

  /// Call when the turn's log is replaced.
  void forget() { before_.clear(); }

 private:
  std::string root_;
  std::map<std::string, std::optional<DiffSide>> before_;  ///< No value means the turn's copy.
  std::size_t kept_bytes_ = 0;
};

}  // namespace rein::undo
