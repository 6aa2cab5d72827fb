#pragma once

#include <memory>

#include "workspace/changes/change_log.hpp"

namespace rein::undo {

/// Stores a project's change logs and their packs, within a size limit. Several rein processes may
/// share the folder. The store must outlive its logs. Not thread-safe.
class LogStore {
 public:
  using IsDerived = decltype(workspace::ChangeLog::LogOptions::is_derived);

  LogStore(std::string folder, std::string root, std::uint64_t most_bytes)
      : folder_(std::move(folder)), root_(std::move(root)), most_bytes_(most_bytes) {}

  /// If the log cannot be stored, the error is reported at its first change.
  std::unique_ptr<workspace::ChangeLog> create(const std::string& id, IsDerived is_derived = {});

  [[nodiscard]] bool has(const std::string& id) const;
  Result<std::unique_ptr<workspace::ChangeLog>> load(const std::string& id);
  void remove(const std::string& id) const;

  /// Protects these logs and their packs from being deleted to make room.
  void pin(std::vector<std::string> ids) { pinned_ = std::move(ids); }

  /// Removes other projects' stores that have not been used for a month.
  void remove_idle_neighbours() const;

  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  [[nodiscard]] std::string path_of(const std::string& id) const;
  std::unique_ptr<workspace::ChangeLog> make(const std::string& id, std::string_view stored,
                                             IsDerived is_derived);
  Result<> make_room(const std::string& id, std::uint64_t bytes, workspace::CopyPriority priority);

  std::string folder_;
  std::string root_;
  std::uint64_t most_bytes_;
  /// The bytes in use at the last count, plus those added since.
  std::optional<std::uint64_t> used_;
  bool no_room_for_builds_ = false;
  std::vector<std::string> pinned_;
};

}  // namespace rein::undo
