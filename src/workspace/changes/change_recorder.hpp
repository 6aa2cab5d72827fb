#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <set>

#include "api/workspace.hpp"
#include "base/os/linux/write_trap.hpp"
#include "base/os/linux/write_watch.hpp"
#include "workspace/changes/change_log.hpp"

namespace rein::workspace {

/// Saves each path before a command or a file tool first changes it, into the log of the current
/// turn and those of the open trials. While there is no log, this costs nothing. Thread-safe.
class ChangeRecorder {
 public:
  struct Options {
    std::string root;
    std::function<std::vector<std::string>()> folders;  ///< Those that are recorded.
    std::vector<std::string> excluded;                  ///< rein's own, which may lie in them.
    std::string store;                                  ///< For the copies that trials make.
  };
  explicit ChangeRecorder(Options options) : options_(std::move(options)) {}

  /// Says whether a change may go ahead, although the turn's log cannot record it for that reason.
  using Permit = std::function<bool(const Error& why)>;

  /// Records into `log` from now on, or into no turn's log if it is null.
  void record_turn(ChangeLog* log, Permit permit = {});

  /// The turn's log may be used only while this is held.
  [[nodiscard]] std::unique_lock<std::mutex> lock();

  /// Whether the commands of `workspace` can be recorded. It must send them through `run`.
  Result<> check_trap(Workspace& workspace);

  Result<std::unique_ptr<Trial>> begin_trial(Workspace& workspace);

  /// Calls `start` with a program whose writes are recorded. The trap takes `sudo` from a program
  /// and cannot outlive rein, so one that is not `sandboxed` gets it only during a trial.
  Result<Exit> run(Program program, bool sandboxed,
                   const std::function<Result<Exit>(const Program&)>& start);

  /// Calls `change`, which writes the file `path` and may create its folders.
  Result<> write(const std::string& path, const std::function<Result<>()>& change);

  /// The same in two halves, for when another program does the writing.
  Result<> begin_write(const std::string& path);
  void end_write(const std::string& path);

 private:
  class OpenTrial;

  /// These need the mutex.
  Result<> save(const os::WriteTrap::Write& write);
  bool covers(const std::string& path);
  std::vector<ChangeLog*> logs();
  void note_other_writers();
  void end_work();

  Result<> on_trapped(const os::WriteTrap::Write& write);

  Options options_;
  std::mutex mutex_;
  std::vector<std::string> folders_;
  ChangeLog* turn_ = nullptr;
  Permit permit_;
  std::list<ChangeLog> trials_;  ///< The outermost first.
  std::size_t working_ = 0;      ///< Commands that are under way.
  os::WriteWatch watch_;
  std::multiset<std::string> writing_;  ///< The paths between `begin_write` and `end_write`.

  std::once_flag checked_;
  Result<> trap_works_;
  std::unique_ptr<os::WriteTrap> trap_;  ///< It outlasts a log, as a background command may.
};

}  // namespace rein::workspace
