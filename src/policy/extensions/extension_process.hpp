#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/framing/line_splitter.hpp"
#include "base/os/child.hpp"
#include "base/os/child_log.hpp"
#include "base/os/linux/timer_fd.hpp"
#include "policy/extensions/message_queue.hpp"

namespace rein::extensions {

/// The pipes to one extension's process, and the thread that serves them. Sending never waits: a
/// process that does not keep up is disconnected. Safe to use from any thread.
class ExtensionProcess {
 public:
  /// Both are called on the link's thread.
  struct Handlers {
    std::function<void(std::string_view line)> received;
    /// Once, and last. `why` completes "it", and is empty after a `close`.
    std::function<void(const std::string& why)> ended;
  };

  /// A request, and the frames that come back under its id while this object lives.
  class Exchange {
   public:
    /// Sends `frame` with a new `id`.
    Exchange(ExtensionProcess& link, json::Object frame);
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    ~Exchange() { close(); }

    [[nodiscard]] const std::string& id() const { return id_; }

    /// An error's message completes "it".
    Result<json::Value> next(Deadline deadline, const std::stop_token& stop);

    /// Gives what has come and was not taken.
    std::deque<json::Value> close();

   private:
    friend ExtensionProcess;
    ExtensionProcess& link_;
    std::string id_;
    bool too_large_ = false;
    std::deque<json::Value> frames_;
    std::atomic<bool> answered_ = false;
  };

  ExtensionProcess(os::ChildLog& log, Handlers handlers)
      : log_(log), handlers_(std::move(handlers)) {}
  ExtensionProcess(const ExtensionProcess&) = delete;
  ExtensionProcess& operator=(const ExtensionProcess&) = delete;
  ~ExtensionProcess();

  void start(Program program);

  void send(json::Object frame);

  /// The same for an event, which may linger a moment so that several cost one wake-up.
  void post(QueuedMessage queued);

  /// Returns false if no exchange has that id.
  bool deliver(std::string_view id, json::Value frame);

  /// Has `act` called then, on the link's thread, unless the link has ended.
  void at(Deadline when, std::function<void()> act);

  /// For a request transform, whose frames hold a whole history. Call it on the link's thread.
  void raise_limits();

  /// Before `start`, it keeps the process from starting.
  void disconnect(std::string why);

  /// Starts the orderly end: what is queued, then `shutdown`, then the end of its input.
  void close();

  /// Waits until the process has gone.
  void join();

 private:
  void serve(const Program& program);
  std::string run(const Program& program);
  void pump();
  bool read_some();
  void read_errors();
  void run_timers();
  std::string part();

  /// These need the mutex.
  void enqueue(QueuedMessage queued);
  void flush();
  void wake_by(Deadline when);
  void fail_with(std::string why);

  os::ChildLog& log_;
  os::Fd errors_;  ///< These two are only for the link's own thread.
  os::StderrTail last_errors_;
  Handlers handlers_;
  os::TimerFd alarm_;
  framing::LineSplitter lines_{limits::frame};

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::unique_ptr<os::Child> child_;
  MessageQueue outgoing_;
  std::size_t most_in_frame_ = limits::frame;
  bool blocked_ = false;  ///< Its pipe is full.
  Deadline alarm_at_ = never;
  std::multimap<Deadline, std::function<void()>> timers_;
  std::map<std::string, Exchange*, std::less<>> exchanges_;
  std::uint64_t requests_ = 0;
  std::optional<Deadline> gone_by_;  ///< Set once it is expected to exit.
  bool closing_ = false;
  std::string fault_;
  bool ended_ = false;
  std::jthread thread_;
};

}  // namespace rein::extensions
