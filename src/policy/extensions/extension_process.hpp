#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "base/framing/rpc_peer.hpp"
#include "base/os/linux/timer_fd.hpp"
#include "base/os/stdio_child.hpp"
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

  ExtensionProcess(os::ChildLog& log, Handlers handlers)
      : log_(log), handlers_(std::move(handlers)) {}
  ExtensionProcess(const ExtensionProcess&) = delete;
  ExtensionProcess& operator=(const ExtensionProcess&) = delete;
  ~ExtensionProcess();

  void start(Program program);

  void send(json::Object frame);

  /// Sends `frame` with a new `id`. The call receives the frames that come back with that id.
  framing::RpcPeer::Call request(json::Object frame);

  /// The same for an event, which may batch_delay a moment so that several cost one wake-up.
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
  void run_timers();
  std::string finish();

  /// These need the mutex.
  void enqueue(QueuedMessage queued);
  void flush();
  void wake_by(Deadline when);
  void fail_with(std::string why);

  os::ChildLog& log_;
  Handlers handlers_;
  os::TimerFd alarm_;
  framing::LineSplitter lines_{limits::frame};
  /// Most guards answer in less time than a thread needs to sleep and wake again.
  framing::RpcPeer peer_{std::chrono::microseconds(150)};

  std::mutex mutex_;
  std::unique_ptr<os::StdioChild> child_;
  MessageQueue outgoing_;
  std::size_t frame_limit_ = limits::frame;
  bool blocked_ = false;  ///< Its pipe is full.
  Deadline alarm_at_ = never;
  std::multimap<Deadline, std::function<void()>> timers_;
  std::optional<Deadline> exit_deadline_;  ///< Set once it is expected to exit.
  bool closing_ = false;
  std::string fault_;
  bool ended_ = false;
  std::jthread thread_;
};

}  // namespace rein::extensions
