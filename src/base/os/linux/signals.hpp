#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

#include "base/os/fd.hpp"

/// This folder wraps the larger facilities that only Linux has, such as signalfd, timerfd, openat2
/// and seccomp notification.
namespace rein::os {

constexpr int exit_interrupted = 130;

/// Repairs inherited state (closed standard streams, an ignored SIGCHLD), and makes a closed pipe
/// or a file size limit an error from `write` instead of a fatal signal. Call it first in main.
void prepare_process();

/// Registers `last_act` to run when the process crashes or exits without unwinding. It must be
/// async-signal-safe.
void before_sudden_end(void (*last_act)());

/// Turns SIGINT, SIGTERM and SIGHUP into a stop request. If nobody has dealt with the request after
/// two seconds, as when stdout is a pipe that nobody reads, the process exits.
/// Create it before any other thread, which then inherits its signal mask.
class Interrupts {
 public:
  Interrupts();

  std::stop_token token();

  /// Continues after a Ctrl-C with a new token. Returns false after a signal that means "exit".
  bool resume();

 private:
  void watch(const std::stop_token& done);

  Fd signals_;
  std::mutex mutex_;
  std::condition_variable_any resumed_;
  std::stop_source source_;
  bool must_exit_ = false;
  std::jthread thread_;
};

}  // namespace rein::os
