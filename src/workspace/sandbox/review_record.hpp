#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/json.hpp"
#include "base/os/fd.hpp"
#include "workspace/sandbox/change_risk.hpp"

namespace rein::sandbox {

/// The state of each path in a tree.
using Snapshot = std::map<std::string, FileState>;

/// The inodes of the files that can run code, each with its role, if those are known.
using Places = std::optional<std::set<std::string>>;

/// What it takes to review the changes that commands have made to paths without a mount.
struct PendingReview {
  std::string root;
  Layout layout;
  std::map<std::string, Snapshot> watched;
  std::map<std::string, Snapshot> git_trees;
  Places places;
  std::string report;  ///< What a review has undone while there was no user to tell.
};

/// Keeps a PendingReview in a file while commands run, so that it outlives a killed rein. The file
/// is locked for as long as its rein lives, and is empty while no command runs.
///
/// It is a log with one JSON object a line. A torn entry is ignored. Not thread-safe.
class ReviewRecord {
 public:
  /// Makes a new file whose path starts with `prefix`.
  static Result<ReviewRecord> create(const std::string& prefix);

  /// Fails if the file is in use.
  static Result<ReviewRecord> take_over(const std::string& path);

  /// Returns nothing if no review is pending.
  [[nodiscard]] Result<std::optional<PendingReview>> read() const;

  /// Starts the review with this state, or replaces its whole state.
  Result<> save(const PendingReview& review);

  /// These add to a review that has been started, and otherwise do nothing.
  void add_watched(const std::string& top, const Snapshot& states);
  void add_git_tree(const std::string& tree, const Snapshot& states);
  void add_written(const std::string& path, const FileState& state);

  [[nodiscard]] bool is_pending() const { return pending_; }

  /// Ends the review.
  void clear();
  void remove();

 private:
  ReviewRecord(std::string path, os::Fd file) : path_(std::move(path)), file_(std::move(file)) {}
  Result<> append(std::string_view kind, json::Object entry);
  void add(std::string_view kind, const std::string& path, const Snapshot& states);

  std::string path_;
  os::Fd file_;
  bool pending_ = false;
};

}  // namespace rein::sandbox
