#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "base/running_program.hpp"

namespace rein::os {

/// Implements `Workspace::spawn` on top of a workspace's blocking `run`. Each program gets a thread
/// that calls `run`, and a socket in `Program::terminal` as its stdin and stdout. Thread-safe.
class SpawnedPrograms {
 public:
  using Run =
      std::function<Result<Exit>(const Program&, const OutputSink&, const std::stop_token&)>;

  explicit SpawnedPrograms(Run run) : run_(std::move(run)) {}
  ~SpawnedPrograms() { end_all(); }

  /// The result may outlive this object.
  Result<std::unique_ptr<RunningProgram>> start(Program program);

  /// Kills the programs, and waits until every call of `run` has returned.
  void end_all();

 private:
  class Handle;

  Run run_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::stop_source closing_;
  std::size_t running_ = 0;
};

}  // namespace rein::os
