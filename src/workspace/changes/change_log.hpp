#pragma once

#include <map>
#include <string>
#include <vector>

#include "workspace/changes/pack_files.hpp"

namespace rein::workspace {

/// What the agent did to one path.
struct Change {
  PathVersion before;
  PathVersion after;
  std::size_t order = 0;   ///< Among the changes of its log.
  bool settled = false;    ///< `after` is known. A crash may have prevented that.
  bool shared = false;     ///< Someone else changed the path too, meanwhile.
  bool uncertain = false;  ///< The change may be someone else's altogether.

  /// False if the agent left the path as it found it.
  [[nodiscard]] bool is_real() const { return !settled || !surely_same(before, after); }

  /// Whether `found` is other than the agent left it.
  [[nodiscard]] bool was_edited(const PathVersion& found) const;
};

/// The state that paths had before the agent first changed them. It costs in proportion to the
/// change, and not to the project. Paths are absolute and resolved, and no link is followed.
/// Not thread-safe.
class ChangeLog {
 public:
  using Changes = std::map<std::string, Change>;  ///< A folder sorts before what is in it.

  struct Options {
    std::string root;  ///< The project.

    /// Makes changes last, if the log is to outlive the process.
    std::function<Result<>(std::string_view lines)> append;

    /// Whether an earlier turn of the agent's wrote that version.
    std::function<bool(const std::string& path, const PathVersion& version)> is_derived;
  };

  /// `stored` is all that an earlier object gave to `append`.
  ChangeLog(PackFiles packs, Options options, std::string_view stored = {});

  /// Call before each change to `path`. With `best_effort`, what cannot be copied is only noted.
  Result<> save(const std::string& path, bool best_effort = false);

  /// Call before `source` is renamed to `target`, or linked there. A folder takes its content
  /// along.
  Result<> save_move(const std::string& source, const std::string& target,
                     bool best_effort = false);

  /// Call before a change that is not worth a copy, such as one to the path's times.
  void expect_change(const std::string& path);

  /// Call when none of the agent's commands is running. A later change that nobody announces with
  /// `save` is then known to be someone else's.
  void settle();

  /// Settles, and stores how the agent has left each path.
  Result<> seal();

  /// Counts what a saved path holds now as the agent's own work.
  void adopt_current_state(const std::string& path);

  void mark_shared(const std::string& path);

  /// Adds or replaces a change that was found in another way.
  Result<> put(const std::string& path, Change change);

  /// The path as it is now, with its digest unless that would take long.
  [[nodiscard]] PathVersion examine(const std::string& path) const;

  /// Whether `path`, where `found` is, holds `wanted`. In doubt it compares the bytes.
  bool holds(const std::string& path, const PathVersion& found, const PathVersion& wanted);

  /// Copies the content of `version`, which `path` holds now.
  Result<> keep_copy(const std::string& path, PathVersion& version, Worth worth);

  [[nodiscard]] Worth worth_of(const std::string& path, const PathVersion& version) const;
  [[nodiscard]] const Changes& changes() const { return changes_; }
  PackFiles& packs() { return packs_; }

 private:
  [[nodiscard]] bool gets_digest(const std::string& path, const PathVersion& version) const;
  bool may_go_without_copy(const std::string& path, const PathVersion& version);
  void note_state(const std::string& path, Change& change);

  PackFiles packs_;
  Options options_;
  Changes changes_;
  std::string rebuildable_;  ///< The last build folder that was, whose marker may be deleted since.
  std::vector<Changes::iterator> unsettled_;
  std::vector<Changes::iterator> unsealed_;
  std::multimap<ino_t, std::string> hard_links_;  ///< Settled files that change with another name.
};

}  // namespace rein::workspace
