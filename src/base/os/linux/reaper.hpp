#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <string>

#include "base/os/fd.hpp"
#include "base/result.hpp"

namespace rein::os {

/// Sends `signal` to every process of a session. A process group would miss children such as
/// timeout(1), which make their own.
void signal_session(pid_t session, int signal);

/// Kills every process that has `marker` in its environment, which finds those that have left their
/// session. Returns whether there was one.
bool kill_marked(std::string_view marker);

/// Whether this process descends from a command that some rein ran.
bool started_by_rein();

/// Lets this process outlive the extension or MCP server of another rein that started it. A process
/// started by a model's command still ends with that rein. Call it before any thread starts.
void drop_child_markers();

/// Ends everything that this process started when this process ends, even by SIGKILL.
///
/// A forked helper sleeps on a pipe until rein's end of it closes. It then kills the processes of
/// the sessions in a shared table, and any process that carries this run's marker in its
/// environment, which finds those that detached themselves. Starting a command costs no system call
/// here. Thread-safe.
class Reaper {
 public:
  /// Starts the helper on first use.
  static Result<Reaper*> instance();

  Reaper(const Reaper&) = delete;
  Reaper& operator=(const Reaper&) = delete;
  ~Reaper() { finish(); }

  /// The NAME=VALUE entry that goes into the environment of every command.
  [[nodiscard]] const std::string& marker() const { return marker_; }

  /// Makes a marker for one long-lived child, so that `kill_marked` can end only that child's
  /// processes. They do not count as `started_by_rein`.
  [[nodiscard]] std::string new_marker() const;

  /// Registers a session. It neither allocates nor locks, so a child may call it before its exec.
  void watch(pid_t leader);

  /// Call once `leader` has been waited for. Its remaining processes are still killed at the end.
  void leader_ended(pid_t leader);

  /// If this process is killed or crashes, the helper runs this program again with those two
  /// arguments, once it has ended everything else. A later call replaces an earlier one.
  void run_after_crash(std::string_view flag, std::string_view argument);

  /// Kills everything now and waits for that. Call it before `_exit`, which runs no destructors.
  void finish();

 private:
  /// A session's id, negated once its leader has ended; 0 is a free slot.
  using Table = std::array<std::atomic<pid_t>, 1024>;

  /// The memory that the helper shares.
  struct SharedMemory {
    Table sessions;
    std::array<char, 32> flag;
    std::array<char, 4096> argument;
  };

  Reaper();
  Result<> start();
  [[noreturn]] void serve(int pipe) const;
  [[nodiscard]] std::string_view run_id() const;

  std::string marker_;
  SharedMemory* shared_ = nullptr;
  Fd keepalive_;
  pid_t helper_ = -1;
  Result<> started_;
};

}  // namespace rein::os
