#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "os/write_trap.hpp"
#include "protocol/workspace.hpp"
#include "workspace/change_log.hpp"

namespace rein::workspace {

/// Gives a workspace on this machine its trials. While one is open, each path is saved before a
/// command or a file tool first changes it. While none is, this costs nothing. Thread-safe.
class ChangeRecorder {
 public:
  struct Options {
    std::function<std::vector<std::string>()> folders;  ///< Those that a trial covers.
    std::vector<std::string> excluded;                  ///< rein's own, which may lie in them.
    std::string store;                                  ///< For the saved content.
  };
  explicit ChangeRecorder(Options options) : options_(std::move(options)) {}

  /// `workspace` must send its commands through `run`.
  Result<std::unique_ptr<Trial>> begin_trial(Workspace& workspace);

  /// Calls `start` with a program whose writes the open trials record.
  Result<Exit> run(Program program, const std::function<Result<Exit>(const Program&)>& start);

  /// Calls `change`, which writes the file `path` and may create its folders.
  Result<> write(const std::string& path, const std::function<Result<>()>& change);

 private:
  class OpenTrial;

  Result<> before_write(const os::WriteTrap::Write& write);
  [[nodiscard]] bool covers(const std::string& path) const;
  bool begin_work();
  void end_work();

  Options options_;
  std::mutex mutex_;
  std::vector<std::string> folders_;
  std::list<ChangeLog> logs_;  ///< One for each open trial, the outermost first.
  std::size_t working_ = 0;    ///< Commands and writes that are under way.
  bool trap_works_ = false;
  std::unique_ptr<os::WriteTrap> trap_;  ///< It outlasts a trial, as a background command may.
};

}  // namespace rein::workspace
