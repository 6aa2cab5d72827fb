#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <set>

#include "api/workspace.hpp"
#include "base/os/linux/write_trap.hpp"
#include "base/os/linux/write_watch.hpp"
#include "base/wait_clock.hpp"
#include "workspace/changes/change_log.hpp"

namespace rein::workspace {

/// Saves each path before a command or a file tool first changes it, into the log of the current
/// turn and the logs of the open trials. Costs nothing while there is no log. Thread-safe.
class ChangeRecorder {
 public:
  struct RecorderOptions {
    std::string root;
    std::function<std::vector<std::string>()> folders;  ///< Returns the folders to record.
    std::vector<std::string> excluded;  ///< rein's own folders, which may be inside those.
    std::string store;                  ///< The folder for the copies that trials make.
  };
  explicit ChangeRecorder(RecorderOptions options) : options_(std::move(options)) {}

  /// Decides whether a change may go ahead although the turn's log cannot record it because of
  /// `why`.
  using Permit = std::function<bool(const Error& why)>;

  /// Makes `log` the current turn's log. Null stops recording for turns.
  void record_turn(ChangeLog* log, Permit permit = {});

  /// Hold this lock whenever you use the turn's log.
  [[nodiscard]] std::unique_lock<std::mutex> lock();

  /// Checks that the commands of `workspace` can be recorded. The workspace must start them through
  /// `run`.
  Result<> check_trap(Workspace& workspace);

  /// Lets the sandbox see each trapped call first. A call that `handlers.write` answers by itself
  /// is not recorded. Once this returns, the earlier handlers are no longer in use.
  void supervise(os::WriteTrap::WriteHandlers handlers);

  /// How many trapped commands still have a process.
  [[nodiscard]] std::size_t commands_alive() const;

  /// How long commands have waited for the answers of a `Permit` so far.
  [[nodiscard]] Duration time_in_questions() const { return questions_.total(); }

  [[nodiscard]] std::vector<std::string> folders() const { return options_.folders(); }

  /// Call this when `Options::folders` would give another answer.
  void forget_folders();

  /// The topmost paths that existed before this turn and that it has removed, outside git's folder.
  std::vector<std::string> removed_in_turn();

  /// Corrects a list of files that a scan found changed since `from`. It drops those that this turn
  /// has not touched, and adds the ignored ones that it has edited.
  std::vector<std::string> only_own_changes(std::vector<std::string> found, WallTime from);

  Result<std::unique_ptr<Trial>> begin_trial(Workspace& workspace);

  /// Calls `start` with `program` set up to have its writes recorded. The write trap disables
  /// `sudo` and cannot outlive rein, so a program that is not `sandboxed` is recorded only during a
  /// trial.
  Result<Exit> run(Program program, bool sandboxed,
                   const std::function<Result<Exit>(const Program&)>& start);

  /// Calls `change`, which writes the file `path` and may create its folders.
  Result<> write(const std::string& path, const std::function<Result<>()>& change);

  /// Records a trapped call that is about to run, or that the sandbox is about to make itself.
  Result<> record(const os::WriteTrap::Write& write);

  /// `write` split in two, for when another program does the writing.
  Result<> begin_write(const std::string& path);
  void end_write(const std::string& path);

  /// Call between those two if the write replaces the user's `unsaved` text, and not only the file
  /// `on_disk`. Undo then goes back to that text, or asks if the turn had changed the file before.
  void note_unsaved(const std::string& path, const PathVersion& on_disk, std::string_view unsaved);

 private:
  class OpenTrial;

  /// The following functions need `mutex_` held.
  Result<> save(const os::WriteTrap::Write& write);
  bool covers(const std::string& path);
  std::vector<ChangeLog*> logs();
  void note_other_writers();
  void end_work();

  Result<os::WriteTrap::Outcome> on_trapped(const os::WriteTrap::Write& write);
  void on_connect(int port);

  RecorderOptions options_;
  std::mutex mutex_;
  std::vector<std::string> folders_;
  ChangeLog* turn_ = nullptr;
  Permit permit_;
  WaitClock questions_;
  std::list<ChangeLog> trials_;  ///< The outermost first.
  std::size_t working_ = 0;      ///< The number of recorded commands that are running.
  os::WriteWatch watch_;
  std::multiset<std::string> writing_;  ///< The paths between `begin_write` and `end_write`.

  std::mutex supervisor_mutex_;
  os::WriteTrap::WriteHandlers supervisor_;

  std::once_flag checked_;
  std::atomic<bool> has_trap_ = false;
  Result<> trap_works_;
  std::unique_ptr<os::WriteTrap> trap_;  ///< Outlives each log, since a background command may too.
};

}  // namespace rein::workspace
