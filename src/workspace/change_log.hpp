#pragma once

#include <sys/stat.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/fd.hpp"
#include "protocol/trial.hpp"

namespace rein::workspace {

/// The state that paths had before the agent first changed them. It costs in proportion to the
/// change, and not to the project. Paths are absolute and resolved, and no link is followed.
/// Not thread-safe.
class ChangeLog {
 public:
  /// Old content goes into one unnamed file in the folder `store`.
  explicit ChangeLog(std::string store) : store_(std::move(store)) {}

  /// Call before each change to `path`.
  Result<> save(const std::string& path);

  /// Call before a change that is not worth a copy, such as one to the path's times.
  void expect_change(const std::string& path);

  /// Call before `source` is renamed to `target`, or linked there. A folder takes its content
  /// along.
  Result<> save_move(const std::string& source, const std::string& target);

  /// Call when none of the agent's commands is running. A later change that nobody announces with
  /// `save` is then known to be someone else's.
  void settle();

  /// Counts what a saved path holds now as the agent's own work.
  void adopt_current_state(const std::string& path);

  /// All that were saved, whether or not they have changed.
  [[nodiscard]] std::vector<std::string> paths() const;

  [[nodiscard]] Result<std::vector<FileChange>> changes() const;

  /// Puts the saved state back and forgets it, except for paths that someone else has changed
  /// since, which it returns. After an error a second call finishes the job.
  Result<std::vector<std::string>> restore();

 private:
  using Status = std::optional<struct stat>;

  struct Entry {
    Status before;
    std::string link;
    off_t offset = 0;       ///< Of a file's content in the pack.
    std::size_t order = 0;  ///< Hard links share their content, so the oldest copy must win.
    bool settled = false;
    Status after;          ///< As the agent left it, once it is settled.
    std::string staged;    ///< If it is git's index, a hash of what it held then.
    bool foreign = false;  ///< Someone else changed it between two of the agent's changes.
  };

  Result<> save_content(const std::string& path, Entry& entry);
  [[nodiscard]] bool differs(const std::string& path, const Entry& entry, const Status& now) const;
  Result<> restore_file(const std::string& path, const Entry& entry) const;
  [[nodiscard]] bool is_new_git_object(const std::string& path, const Entry& entry) const;
  static bool changed_by_another(const std::string& path, const Entry& entry, const Status& now);
  static void note_state(const std::string& path, Entry& entry);

  std::string store_;
  os::Fd pack_;
  off_t pack_size_ = 0;
  std::map<std::string, Entry> entries_;          ///< A folder sorts before what is in it.
  std::multimap<ino_t, std::string> hard_links_;  ///< Settled files that change with another name.
};

}  // namespace rein::workspace
