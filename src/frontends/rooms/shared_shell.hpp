#pragma once

#include <mutex>
#include <thread>

#include "api/events.hpp"
#include "api/workspace.hpp"
#include "base/os/linux/timer_fd.hpp"
#include "frontends/rooms/shared_screen.hpp"

namespace rein::rooms {

/// The shell that a room shares. It runs on its own pseudo-terminal in the session's workspace.
/// Only keys from members with the `drive` right reach its input. Thread-safe.
class SharedShell {
 public:
  /// `workspace` must outlive the shell. `changed` is called on the reader thread, with no lock
  /// held.
  static Result<std::unique_ptr<SharedShell>> open(Workspace& workspace,
                                                   std::function<void()> changed);

  /// If the shell has ended, this starts another.
  void type(std::string_view keys);

  /// Discards input that no program has read yet. In a remote workspace, that input waits in the
  /// remote terminal, which only Ctrl-C empties.
  void forget_keys();

  /// Discards type-ahead and sends Ctrl-C. Kills the foreground job if it still runs a second
  /// later.
  void interrupt();

  void resize(SharedScreen::ScreenSize size);

  /// Draws the agent's commands and their output on the screen. They run as separate processes, not
  /// in this shell, so that their output and exit codes stay exact.
  void show(const Event& event);

  json::Object whole();
  json::Object changes();

 private:
  SharedShell(Workspace& workspace, os::Fd master, os::Fd slave, std::function<void()> changed);

  struct RunningCommand {
    std::string line;
    std::string unfinished;  ///< The incomplete last line of output.
    bool begun = false;
    bool spoke = false;
  };

  void read_all(const std::stop_token& stop);
  void run_shell(const std::stop_token& stop);

  /// The following functions need `mutex_` held.
  void put(std::string_view bytes);
  void drop_typed_ahead();
  void kill_stubborn_job();
  void show_output(RunningCommand& command, std::string_view text);
  void show_end(const event::CallEnded& ended);

  Workspace& workspace_;
  const os::Fd master_;
  const os::Fd slave_;
  const std::function<void()> changed_;
  os::TimerFd paint_;
  std::mutex mutex_;
  SharedScreen screen_;
  std::map<std::string, RunningCommand> commands_;
  std::string unwritten_;
  pid_t interrupted_ = 0;  ///< The foreground process group at the last interrupt.
  os::TimerFd patience_;
  bool typed_ = false;  ///< A key was typed, so the next output is painted without delay.
  std::atomic<bool> running_ = true;
  std::jthread runner_;
  std::jthread reader_;
};

}  // namespace rein::rooms
