#pragma once

#include <map>
#include <string>
#include <vector>

#include "workspace/changes/backup_packs.hpp"

/// Records the agent's file changes so that they can be reverted. `ChangeRecorder` saves each path
/// into a `ChangeLog` before its first write, and `restore` applies a log in either direction. Undo
/// and trials both build on this.
namespace rein::workspace {

/// What the agent did to one path.
struct Change {
  PathVersion before;
  PathVersion after;
  std::size_t order = 0;   ///< The position among the changes of its log.
  bool settled = false;    ///< `after` is known. It may not be after a crash.
  bool shared = false;     ///< Someone else also changed the path in the meantime.
  bool uncertain = false;  ///< The whole change may be someone else's.

  /// False if the agent left the path as it found it.
  [[nodiscard]] bool is_real() const { return !settled || !surely_same(before, after); }

  /// Whether `found` differs from how the agent left the path.
  [[nodiscard]] bool was_edited(const PathVersion& found) const;
};

/// The state that paths had before the agent first changed them. Its cost is proportional to the
/// change, not to the project. Paths are absolute and resolved, and symlinks are never followed.
/// Not thread-safe.
class ChangeLog {
 public:
  using Changes = std::map<std::string, Change>;  ///< A folder sorts before what is in it.

  struct LogOptions {
    std::string root;  ///< The project root.

    /// Persists log lines. Set it if the log is to outlive the process.
    std::function<Result<>(std::string_view lines)> append;

    /// Whether an earlier turn of the agent wrote `version`.
    std::function<bool(const std::string& path, const PathVersion& version)> is_derived;
  };

  /// `stored` is everything that an earlier instance passed to `append`.
  ChangeLog(PackFiles packs, LogOptions options, std::string_view stored = {});

  /// `observer` hears of each `save`, before the log has copied the path, and whether the log has
  /// the path already.
  void observe(std::function<void(const std::string& path, bool known)> observer) {
    observer_ = std::move(observer);
  }

  /// Call before each change to `path`. With `best_effort`, a path that cannot be copied is
  /// recorded without a copy.
  Result<> save(const std::string& path, bool best_effort = false);

  /// Call before `source` is renamed or linked to `target`. For a folder, also saves its contents.
  Result<> save_move(const std::string& source, const std::string& target,
                     bool best_effort = false);

  /// Call before a change that needs no copy, such as one to the path's timestamps.
  void expect_change(const std::string& path);

  /// Records the current state of the changed paths. Call when none of the agent's commands is
  /// running. A later change without a `save` is then known to be someone else's.
  void settle();

  /// Calls `settle`, and persists the state in which the agent left each path.
  Result<> seal();

  /// Counts what a saved path holds now as the agent's own work.
  void adopt_current_state(const std::string& path);

  void mark_shared(const std::string& path);

  /// Adds or replaces a change that was detected by other means, such as a project scan.
  Result<> put(const std::string& path, Change change);

  /// Returns the path's current version, with a digest unless hashing would be slow.
  [[nodiscard]] PathVersion examine(const std::string& path) const;

  /// Whether `path`, whose current version is `found`, has the content of `wanted`. Compares the
  /// bytes if the metadata is inconclusive.
  bool holds(const std::string& path, const PathVersion& found, const PathVersion& wanted);

  /// Copies the content of `version`, which `path` holds now.
  Result<> keep_copy(const std::string& path, PathVersion& version, CopyPriority priority);

  [[nodiscard]] CopyPriority priority_of(const std::string& path, const PathVersion& version) const;
  [[nodiscard]] const Changes& changes() const { return changes_; }
  PackFiles& packs() { return packs_; }

 private:
  [[nodiscard]] bool gets_digest(const std::string& path, const PathVersion& version) const;
  bool may_go_without_copy(const std::string& path, const PathVersion& version);
  [[nodiscard]] PathVersion examine(const std::string& path, PathReader& reader) const;
  void note_state(Changes::iterator item, PathReader& reader);
  void unsettle(Changes::iterator item);
  void unsettle_hard_links(const std::string& path);

  PackFiles packs_;
  LogOptions options_;
  Changes changes_;
  std::function<void(const std::string&, bool)> observer_;
  /// The last folder found to be rebuildable. Its marker file may have been deleted since.
  std::string rebuildable_;
  std::vector<Changes::iterator> unsettled_;
  std::vector<Changes::iterator> unsealed_;
  /// Settled files with several hard links, which can change through another name.
  std::multimap<ino_t, std::string> hard_links_;
};

}  // namespace rein::workspace
