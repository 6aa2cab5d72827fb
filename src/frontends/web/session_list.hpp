#pragma once

#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "base/os/linux/timer_fd.hpp"
#include "session/ipc/session_directory.hpp"

namespace rein::web {

/// Tracks the summaries of all running sessions and of the most recently stopped ones. One thread
/// watches the socket folder and each session's socket. Thread-safe.
class SessionList {
 public:
  explicit SessionList(const ipc::SessionDirectory& directory);

  /// Each session's summary as JSON text, keyed by session id.
  using Rows = std::map<std::string, std::shared_ptr<const std::string>>;

  /// A subscription. `fd` becomes readable soon after construction, and after each change.
  class Reader {
   public:
    explicit Reader(SessionList& sessions);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    [[nodiscard]] int fd() const { return changed_.fd(); }
    Rows take();

   private:
    SessionList& session_list_;
    os::TimerFd changed_;
  };

 private:
  struct Watched {
    ipc::SocketClient link;
    Deadline overdue;  ///< When the session counts as unresponsive if it has not answered.
    std::shared_ptr<const std::string> row;
  };

  void run(const std::stop_token& stop);
  void find_running();
  void list_stopped();
  void hear(std::span<const pollfd> fds);
  Deadline mark_overdue();
  void publish();

  const ipc::SessionDirectory& directory_;
  std::map<std::string, Watched> running_;
  Rows stopped_;
  std::map<std::string, storage::SessionPreview> previews_;

  std::mutex mutex_;
  Rows rows_;
  std::set<const os::TimerFd*> readers_;
  os::TimerFd wanted_;  ///< Fires to list the stored sessions again, as for a new reader.
  std::jthread thread_;
};

}  // namespace rein::web
