#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "base/os/linux/write_trap.hpp"
#include "workspace/host_workspace.hpp"
#include "workspace/sandbox/change_window.hpp"
#include "workspace/sandbox/folder_access.hpp"
#include "workspace/sandbox/review_record.hpp"
#include "workspace/sandbox/settings_scanner.hpp"

namespace rein::sandbox {

/// The only way in which a protected path changes. Commands cannot write those paths, so rein makes
/// each change for them, on the host, once it is found harmless or the user has seen it.
///
/// A mount guards a path that exists. The others are watched: a change that did not come through
/// here is reviewed afterwards, and set aside unless it is approved. A search of all folders finds
/// the changes to paths that are neither mounted nor watched. Thread-safe.
class ProtectedFiles {
 public:
  /// Borrows both.
  ProtectedFiles(const workspace::HostOptions& host, UserPrompter& user)
      : host_(host), user_(user) {}
  ProtectedFiles(const ProtectedFiles&) = delete;
  ProtectedFiles& operator=(const ProtectedFiles&) = delete;
  ~ProtectedFiles();

  /// Takes a new layout, and watches its tripwires and the paths in `unmounted` from now on.
  void follow(std::shared_ptr<const Layout> layout, const std::set<std::string>& unmounted = {});
  [[nodiscard]] std::shared_ptr<const Layout> layout() const;

  /// Makes a change that a command wants, after a review. Fails with the cause `blocked` if the
  /// change is refused.
  Result<> change(const std::string& path, const FileState& after);

  /// Makes a change that needs no further review. The path need not be protected.
  Result<> apply(const std::string& path, const FileState& after);

  /// Opens the real file for a command, with the flags of `open`, and watches it until no command
  /// is running. This is for documents, whose programs may read back what they have just written.
  Result<os::Fd> open_watched(const std::string& path, int flags, mode_t mode);

  /// What commands have done since none was running. `moves` includes `writes`, and is for the
  /// calls after which a file's times do not tell whether it is new: renames, links and changes of
  /// mode.
  enum class Activity { nothing, writes, moves };

  /// Call this before any command's write, wherever that seems to go. The next `check` then
  /// searches for what has changed. For `moves`, this call searches too, to learn what was there.
  void expect(Activity activity);

  /// Does part of the first search in the background.
  void prepare_search(std::vector<std::string> projects);

  /// Call this before a command writes in the `.git` of `tree`. The next `check` then reviews what
  /// it has added there that can run code and has no protection yet, as a new submodule has none.
  /// With `is_new`, all that `tree` will hold counts as added.
  void expect_git_change(const std::string& tree, bool is_new = false);

  /// Call this before a command writes to agents' settings that the layout does not protect yet.
  /// They are watched until no command is running.
  void expect_settings_change(const std::string& settings);

  /// Call this before a command renames a folder, so that what is watched in it stays watched.
  void expect_folder_rename(const std::string& from, const std::string& to);

  /// Call this when git cannot write `path` during a checkout. The command then fails, since git
  /// may go on as if it had.
  void note_skipped_checkout(const std::string& path);

  /// Renames a writable path on the host, where the sandbox's mounts do not hinder that. The mounts
  /// in a folder move with it, so what they protect stays protected.
  Result<> rename_across_mounts(const os::WriteTrap::Write& write);

  /// Moves a protected file or folder, after a review of both ends.
  Result<> move(const std::string& from, const std::string& to);

  /// Reviews all changes before git runs on the host in `tree`. Fails if a command holds one of a
  /// repository's protected paths open for writing. No command may be able to write meanwhile.
  Result<> settle_repositories(const std::string& tree);

  /// Call this after git has run on the host. It may have replaced its settings, which ends their
  /// mount.
  void watch_replaced_git_settings();

  /// Call this before each command. Until a `check` finds no command running, the pending review is
  /// kept in a file whose path starts with `record_prefix`.
  void begin_command(const std::string& record_prefix);

  /// Call this after /undo or /redo. A watched path that is back in a state from before or after
  /// one of this session's reviewed changes needs no further review.
  void accept_restored();

  /// Takes over the pending review of a rein that was killed, whose commands began at `start`.
  void resume(const PendingReview& review, WallTime start);

  /// Whether a check may put off its search, if commands run on and the last search was recent.
  enum class Search { now, when_due };

  /// Looks for changes to the watched paths. Unless the agent may have made them, they are the
  /// user's and stay.
  void check(bool agent_was_active, bool agent_is_active = true, Search search = Search::now);

  /// Forgets the answers about the last command, and returns what it was refused, if anything.
  std::string end_command();

  /// Whether a change was made since the last call, which may call for a new layout.
  bool take_changed() { return changed_.exchange(false); }

  /// Withdraws the open question, and refuses all later ones.
  void close() { closing_.request_stop(); }

 private:
  /// The following functions need `mutex_` held.
  [[nodiscard]] Snapshot snapshot_of(const std::string& path) const;
  void watch_while_active(const std::string& path, Snapshot states);
  void watch_git_tree(const std::string& tree, Snapshot states);
  /// These two return whether they have found a change.
  bool watch_unannounced_changes(FolderAccess& access);
  bool review_watched(bool agent_was_active);
  void expect_moves_in_new_projects(const Layout& old);
  /// Scans the projects. The user's closed folders are opened for that, until `access` ends.
  SettingsScanner::ScanResult scan(FolderAccess& access);
  void add_link_targets(SettingsFiles& files, const std::string& top) const;
  [[nodiscard]] SettingsFiles files_in(const SettingsScanner::ScanResult& found) const;
  [[nodiscard]] Snapshot git_files_at_start(const std::string& tree) const;

  /// Returns the files of the other repositories that `tree` uses, as a linked worktree does, as
  /// they were when the window began.
  [[nodiscard]] Snapshot shared_git_files_at_start(const std::string& tree) const;
  Result<> save_record();
  void update_record();
  [[nodiscard]] bool is_copy_of_protected(const std::string& path, const FileState& state) const;
  bool approves(const std::string& path, const FileState& before, const FileState& after);
  bool ask(const std::string& question, const std::string& path);
  Result<> write(const std::string& path, const FileState& after);
  void note_written(const std::string& path, const FileState& after);
  /// Returns the paths whose change it has undone.
  std::set<std::string> review_afterwards(const Layout& layout, const Snapshot& before,
                                          const Snapshot& now);
  /// The paths of git that are not protected yet, and a layout in which they are.
  [[nodiscard]] std::pair<Snapshot, Layout> unprotected_git_files(const std::string& tree) const;
  [[nodiscard]] std::string shown(const std::string& path) const;

  const workspace::HostOptions& host_;
  UserPrompter& user_;
  std::stop_source closing_;
  std::atomic<bool> changed_ = false;
  std::atomic<Activity> expected_ = Activity::nothing;  ///< Changing it takes `mutex_`.

  mutable std::mutex layout_mutex_;  ///< Never held during a question.
  std::shared_ptr<const Layout> layout_ = std::make_shared<const Layout>();

  std::mutex mutex_;
  std::optional<ReviewRecord> record_;
  bool warned_of_record_ = false;
  SettingsScanner scanner_;
  ChangeWindow window_;
  Deadline next_idle_search_;
  std::map<std::string, Snapshot> watched_;
  std::map<std::string, Snapshot> git_trees_;  ///< As they were before the expected change.
  std::set<std::string> watched_while_active_;
  std::vector<std::string>
      unfinished_writes_;                   ///< The writes whose end the recorder has yet to hear.
  std::set<std::string> reviewed_states_;   ///< Hashes of a path and a state that it has had.
  std::set<std::string> approved_;          ///< The files that this command may give any mode.
  std::map<std::string, bool> may_delete_;  ///< The answers about deleting whole repositories.
  Snapshot kept_;                           ///< The changes that the user has approved afterwards.
  std::map<std::string, std::string> refused_;  ///< By path, what to tell the model.
};

/// Adds the result of `end_command` to a command's output. If there is one, the command fails.
Result<Exit> report_refusals(Result<Exit> exit, const std::string& report, const OutputSink& sink);

}  // namespace rein::sandbox
