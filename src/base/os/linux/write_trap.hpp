#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/os/fd.hpp"

/// Pauses a process tree before each system call that changes a path, so that the old state can be
/// saved first, and before each connection and exec. Reads are not paused. Paths are taken from the
/// caller's memory, so this guards against accidents and is no security boundary.
namespace rein::os {

/// Puts the calling process and its future children under the trap whose `socket()` is given. It
/// neither allocates nor locks, so a child may call it before its exec.
bool enter_write_trap(int socket);

class WriteTrap {
 public:
  /// What kind of program is trapped.
  enum class Source {
    host,      ///< The agent's, outside the sandbox. Its connections are not reported.
    sandbox,   ///< The agent's, inside.
    terminal,  ///< One inside that the user types to, or a language server.
  };

  /// A call that is about to change `path`. For a rename or a hard link, `source` is the old name.
  /// Both are resolved as the caller sees them, and are empty if the call seems to change nothing.
  struct Write {
    std::string path;
    std::string source;
    enum class Kind {
      open,  ///< It opens the path for writing.
      rename,
      remove,
      remove_folder,
      make_folder,
      make_link,  ///< A symbolic one.
      set_mode,
      set_times,
      execute,  ///< It changes nothing, but the new program may look at what has changed.
      other,    ///< It truncates the path, or makes a hard link or a special file there.
    };
    Kind kind = Kind::other;
    int flags = 0;    ///< Those of `open` or `renameat2`.
    mode_t mode = 0;  ///< For `open` and `set_mode`.
    Source from = Source::host;
    std::string link_target;
  };

  /// How a paused call ends. By default it runs.
  struct Outcome {
    std::optional<int> error;  ///< If set, the call does not run, and has this errno; 0 is success.
    Fd file;                   ///< If set, the call does not run, and returns this descriptor.
    bool close_on_exec = false;

    [[nodiscard]] bool runs() const { return !error && !file; }
  };

  /// Both are called on the trap's own thread, while the caller waits.
  struct WriteHandlers {
    /// After an error the system call fails instead of running.
    std::function<Result<Outcome>(const Write&)> write;
    std::function<void(int port)> connect_to_loopback;
  };

  static Result<std::unique_ptr<WriteTrap>> start(WriteHandlers handlers);

  /// The value for `Program::write_trap`.
  [[nodiscard]] int socket(Source from) const {
    return child_ends_.at(static_cast<std::size_t>(from)).get();
  }

  /// How many programs have entered the trap so far.
  std::size_t programs();

  /// How many of them still have a process. It does not wait for a handler.
  [[nodiscard]] std::size_t alive() const;

  /// Kills the remaining processes of the agent's programs that entered after the first `count`.
  void kill_since(std::size_t count);

 private:
  struct TrappedProgram {
    Fd fd;
    pid_t leader = 0;
    std::size_t number = 0;
    Source from = Source::host;
  };

  WriteTrap() = default;
  void serve(const std::stop_token& stop);
  void accept(Source from);

  WriteHandlers handlers_;
  std::array<Fd, 3> own_ends_;  ///< One for each `Source`.
  std::array<Fd, 3> child_ends_;
  std::mutex mutex_;               ///< Held while a handler runs.
  mutable std::mutex list_mutex_;  ///< Changing `listeners_` takes both.
  std::vector<TrappedProgram> listeners_;
  std::size_t programs_ = 0;
  std::jthread thread_;
};

}  // namespace rein::os
