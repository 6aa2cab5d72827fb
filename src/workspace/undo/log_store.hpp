#pragma once

#include <memory>

#include "workspace/changes/change_log.hpp"

namespace rein::undo {

/// A project's change logs and their packs, within a limit on their size. Several reins may share
/// the folder. It must outlive its logs. Not thread-safe.
class LogStore {
 public:
  using IsDerived = decltype(workspace::ChangeLog::Options::is_derived);

  LogStore(std::string folder, std::string root, std::uint64_t most_bytes)
      : folder_(std::move(folder)), root_(std::move(root)), most_bytes_(most_bytes) {}

  /// If the log cannot be stored, its first change says so.
  std::unique_ptr<workspace::ChangeLog> create(const std::string& id, IsDerived is_derived = {});

  [[nodiscard]] bool has(const std::string& id) const;
  Result<std::unique_ptr<workspace::ChangeLog>> load(const std::string& id);
  void remove(const std::string& id) const;

  /// No room is made by deleting what belongs to those logs.
  void pin(std::vector<std::string> ids) { pinned_ = std::move(ids); }

  /// Removes the stores beside this one that no rein has used for a month.
  void remove_idle_neighbours() const;

  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  [[nodiscard]] std::string path_of(const std::string& id) const;
  std::unique_ptr<workspace::ChangeLog> make(const std::string& id, std::string_view stored,
                                             IsDerived is_derived);
  Result<> make_room(const std::string& id, std::uint64_t bytes, workspace::Worth worth);

  std::string folder_;
  std::string root_;
  std::uint64_t most_bytes_;
  std::optional<std::uint64_t> used_;  ///< As last counted, with what has been added since.
  bool no_room_for_builds_ = false;
  std::vector<std::string> pinned_;
};

}  // namespace rein::undo
