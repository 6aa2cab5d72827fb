#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/os/fd.hpp"

/// Pauses a process tree before each system call that changes a path, so that the old state can be
/// saved first. Reads are not paused. Paths are taken from the caller's memory, so this guards
/// against accidents and is no security boundary.
namespace rein::os {

/// Puts the calling process and its future children under the trap whose `socket()` is given. It
/// neither allocates nor locks, so a child may call it before its exec.
bool enter_write_trap(int socket);

class WriteTrap {
 public:
  /// A call that is about to change `path`. For a rename or a hard link, `source` is the old name.
  /// Both are resolved as the caller sees them.
  struct Write {
    std::string path;
    std::string source;
    enum class Kind {
      other,
      content,  ///< It opens the path for writing, or renames a file to it.
      times,    ///< It sets the path's times, and nothing else.
    };
    Kind kind = Kind::other;
  };

  /// Called on the trap's own thread. After an error the system call fails instead of running.
  using Handler = std::function<Result<>(const Write&)>;

  static Result<std::unique_ptr<WriteTrap>> start(Handler handler);

  /// The value for `Program::write_trap`.
  [[nodiscard]] int socket() const { return child_end_.get(); }

  /// How many programs have entered the trap so far.
  std::size_t programs();

  /// Kills the remaining processes of the programs that entered after the first `count`.
  void kill_since(std::size_t count);

 private:
  struct Listener {
    Fd fd;
    pid_t leader = 0;
    std::size_t number = 0;
  };

  WriteTrap() = default;
  void serve(const std::stop_token& stop);
  void accept();

  Handler handler_;
  Fd own_end_;
  Fd child_end_;
  std::mutex mutex_;
  std::vector<Listener> listeners_;
  std::size_t programs_ = 0;
  std::jthread thread_;
};

}  // namespace rein::os
