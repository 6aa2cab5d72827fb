#pragma once

#include <optional>
#include <set>
#include <stop_token>

#include "workspace/changes/change_log.hpp"
#include "workspace/undo/file_diff.hpp"

namespace rein::undo {

/// Finds the changes of a program that rein cannot trace, by comparing the project with a copy. The
/// cost is proportional to the project, and it cannot tell who made a change. Not thread-safe.
class ProjectScan {
 public:
  struct ScanOptions {
    std::string root;
    std::function<std::vector<std::string>()> folders;  ///< Returns the folders to compare.
    std::vector<std::string> excluded;
    std::string store;  ///< The folder for the copy, which is deleted with this object.
    std::uint64_t most_bytes = 0;
    /// Hears of each changed path and its earlier state, before that goes into the log.
    std::function<void(const std::string& path, const DiffSide& before)> on_change;
  };
  explicit ProjectScan(ScanOptions options) : options_(std::move(options)) {}

  /// Brings the copy up to date. After an error, the copy still has as many files as fit.
  Result<> begin(const workspace::ChangeLog& log, const std::stop_token& stop);

  /// Adds to `log` every path that differs from the copy.
  Result<> finish(workspace::ChangeLog& log);

 private:
  using Versions = std::map<std::string, workspace::PathVersion>;

  [[nodiscard]] Versions list_all(bool with_new_caches) const;
  void list(const std::string& folder, bool with_new_caches, Versions& found) const;
  [[nodiscard]] std::string_view relative(const std::string& path) const;
  [[nodiscard]] bool is_as_copied(const workspace::PathVersion& old,
                                  const workspace::PathVersion& now) const;
  Result<> add(const std::string& path, const workspace::PathVersion& old,
               workspace::ChangeLog& log);

  ScanOptions options_;
  std::optional<workspace::ChangeLog> copies_;
  std::set<std::string> folders_;  ///< As they were at `begin`.
  Versions known_;
  std::int64_t begun_ = 0;
  std::size_t earlier_changes_ = 0;  ///< The number of changes in the log at `begin`.
};

}  // namespace rein::undo
