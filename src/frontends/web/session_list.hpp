#pragma once

#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "base/os/linux/timer_fd.hpp"
#include "session/ipc/session_directory.hpp"

namespace rein::web {

/// Every running session's summary, and the newest of those that have stopped. One thread watches
/// the sockets' folder and each socket. Safe to use from any thread.
class SessionList {
 public:
  explicit SessionList(const ipc::SessionDirectory& directory);

  /// JSON, by the session's id.
  using Rows = std::map<std::string, std::shared_ptr<const std::string>>;

  /// Rings soon after it is made, and at each change.
  class Reader {
   public:
    explicit Reader(SessionList& board);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    [[nodiscard]] int fd() const { return changed_.fd(); }
    Rows take();

   private:
    SessionList& board_;
    os::TimerFd changed_;
  };

 private:
  struct Watched {
    ipc::SocketClient link;
    Deadline overdue;  ///< If it has not answered by then.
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
  std::map<std::string, storage::SessionPreview> glimpses_;

  std::mutex mutex_;
  Rows rows_;
  std::set<const os::TimerFd*> readers_;
  os::TimerFd wanted_;  ///< A new reader has the stored sessions listed anew.
  std::jthread thread_;
};

}  // namespace rein::web
