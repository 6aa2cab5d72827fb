#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "base/framing/rpc_peer.hpp"
#include "base/os/linux/timer_fd.hpp"
#include "base/os/stdio_child.hpp"
#include "policy/extensions/message_queue.hpp"

namespace rein::extensions {

/// One extension's process and the thread that serves its pipes. Sending never blocks: a process
/// that does not keep up is disconnected. Thread-safe.
class ExtensionProcess {
 public:
  /// Both are called on the serving thread.
  struct Handlers {
    std::function<void(std::string_view line)> received;
    /// Called once, last. `why` is worded to follow "it", and is empty after `close`.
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

  /// Queues an event, which may be delayed briefly so that several share one write.
  void post(QueuedMessage queued);

  /// Passes a frame to the request with that id. Returns false if there is none.
  bool deliver(std::string_view id, json::Value frame);

  /// Calls `act` on the serving thread at `when`, unless the process has ended.
  void at(Deadline when, std::function<void()> act);

  /// Raises the frame limit for frames that carry a whole history. Call it on the serving thread.
  void raise_limits();

  /// Ends the process with the reason `why`. Before `start`, it prevents the process from starting.
  void disconnect(std::string why);

  /// Begins an orderly shutdown: sends the queued frames and `shutdown`, then closes stdin.
  void close();

  /// Waits until the process has exited.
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
  bool blocked_ = false;  ///< The pipe to the process is full.
  Deadline alarm_at_ = never;
  std::multimap<Deadline, std::function<void()>> timers_;
  std::optional<Deadline> exit_deadline_;  ///< Set once the process is expected to exit.
  bool closing_ = false;
  std::string fault_;
  bool ended_ = false;
  std::jthread thread_;
};

}  // namespace rein::extensions
