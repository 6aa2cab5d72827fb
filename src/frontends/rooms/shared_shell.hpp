#pragma once

#include <mutex>
#include <thread>

#include "api/events.hpp"
#include "api/workspace.hpp"
#include "base/os/linux/timer_fd.hpp"
#include "frontends/rooms/shared_screen.hpp"

namespace rein::rooms {

/// The one shell that a room watches, on a terminal of its own in the session's workspace. Only
/// drivers' keys ever reach its input. Safe to use from any thread.
class SharedShell {
 public:
  /// It borrows `workspace`. `changed` is called on a thread of its own, with no lock held.
  static Result<std::unique_ptr<SharedShell>> open(Workspace& workspace,
                                                   std::function<void()> changed);

  /// If the shell has ended, this starts another.
  void type(std::string_view keys);

  /// Drops what was typed and no program has read. On a far workspace the keys wait in a terminal
  /// there, which only Ctrl-C empties.
  void forget_keys();

  /// Drops what was typed ahead, and sends Ctrl-C. A job that does not end at that is killed.
  void interrupt();

  void resize(SharedScreen::Size size);

  /// Draws the agent's commands and their output on the screen. They run as processes of their own,
  /// which is how their output and exit code stay exact.
  void show(const Event& event);

  json::Object whole();
  json::Object changes();

 private:
  SharedShell(Workspace& workspace, os::Fd master, os::Fd slave, std::function<void()> changed);

  struct Command {
    std::string line;
    std::string unfinished;  ///< The last line of its output.
    bool begun = false;
    bool spoke = false;
  };

  void read_all(const std::stop_token& stop);
  void run_shell(const std::stop_token& stop);

  /// These need the mutex.
  void put(std::string_view bytes);
  void drop_typed_ahead();
  void kill_stubborn_job();
  void show_output(Command& command, std::string_view text);
  void show_end(const event::CallEnded& ended);

  Workspace& workspace_;
  const os::Fd master_;
  const os::Fd slave_;
  const std::function<void()> changed_;
  os::TimerFd paint_;
  std::mutex mutex_;
  SharedScreen screen_;
  std::map<std::string, Command> commands_;
  std::string unwritten_;
  pid_t interrupted_ = 0;  ///< The process group that had the terminal at the last interrupt.
  os::TimerFd patience_;
  bool typed_ = false;  ///< Since the last paint, so the next output is awaited.
  std::atomic<bool> running_ = true;
  std::jthread runner_;
  std::jthread reader_;
};

}  // namespace rein::rooms
