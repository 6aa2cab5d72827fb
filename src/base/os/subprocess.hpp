#pragma once

#include <sys/types.h>

#include <optional>
#include <span>

#include "base/os/fd.hpp"
#include "base/program.hpp"

namespace rein::os {

/// How long a process gets between SIGTERM and SIGKILL.
constexpr Duration grace_after_timeout = std::chrono::seconds(1);
constexpr Duration grace_after_stop = std::chrono::milliseconds(40);

/// Owns one child process, which leads a session of its own. The Reaper kills that session when
/// rein dies, unless `Program::outlives` is set. The destructor ends a child that has not been
/// waited for. Not thread-safe.
class Subprocess {
 public:
  /// The environment variable by which descendants are found after they leave the session.
  enum class Marker {
    none,    ///< They are not tracked.
    shared,  ///< They are killed when rein exits.
    own,     ///< They are killed by `end`, or else when rein exits.
  };

  /// Starts the program with default signal handling and with `fds` as its only descriptors,
  /// numbered from 0. The caller is responsible for the program's `input` and `timeout`.
  static Result<Subprocess> start(const Program& program, std::span<const int> fds, Marker marker);

  Subprocess(Subprocess&& other) noexcept
      : pid_(std::exchange(other.pid_, -1)),
        exit_fd_(std::move(other.exit_fd_)),
        own_marker_(std::move(other.own_marker_)) {}
  ~Subprocess() { end(Clock::now()); }

  /// A descriptor that becomes readable when the child exits.
  [[nodiscard]] int exit_fd() const { return exit_fd_.get(); }
  [[nodiscard]] bool exits_by(Deadline deadline) const;

  /// Sends a signal to every process in the child's session.
  void signal(int number) const;

  /// Waits for the child and returns its exit code. Its descendants keep running. Call it once.
  int wait();

  /// Gives the child until `deadline` to exit, then sends SIGTERM and later SIGKILL. Always kills
  /// its descendants. Returns the exit code if the child exited by itself.
  std::optional<int> end(Deadline deadline);

 private:
  Subprocess() = default;

  pid_t pid_ = -1;
  Fd exit_fd_;
  std::string own_marker_;
};

/// Waits for a forked child. Returns the exit code as a shell reports it: 128 + N for signal N.
int wait_for(pid_t child);

}  // namespace rein::os
