#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>

#include "base/os/helper_process.hpp"
#include "workspace/sandbox/sandbox_helper.hpp"

namespace rein::sandbox {

/// The host's handle to one running sandbox. Destroying it ends every process in it. Thread-safe.
class SandboxProcess {
 public:
  /// `launcher` holds the helper's environment and the command that precedes it, such as bwrap.
  static Result<std::shared_ptr<SandboxProcess>> start(Program launcher,
                                                       const HelperOptions& options);

  [[nodiscard]] bool running() const { return !stuck_ && helper_->running(); }

  /// Ends the sandbox at once. Calls by other holders of this object then fail.
  void end() {
    stuck_ = true;
    helper_->end();
  }

  /// Makes one call, and returns the values that follow `HelperReply::ok`.
  Result<HelperMessage> ask(const HelperMessage& request);

  /// The time by which `excused` grows meanwhile does not count against the program's timeout.
  Result<Exit> run(const Program& program, const OutputSink& sink, const std::stop_token& stop,
                   const std::function<Duration()>& excused);

  /// These three act on the sandbox's loopback interface. Port 0 picks a free one.
  Result<os::Fd> connect(int port);
  Result<os::Fd> listen(int port);
  std::set<int> listening_ports();

  HelperStatus report;
  os::Fd proxy_listener;
  os::Fd mounts;

 private:
  Result<os::Fd> open_call(const HelperMessage& request, os::Poller& poller, int attached = -1);
  Result<os::Fd> idle_channel(os::Poller& poller);
  void keep(os::Fd channel);
  std::unexpected<Error> lost();

  std::unique_ptr<os::HelperProcess> helper_;
  std::mutex mutex_;
  std::vector<os::Fd> idle_;  ///< Channels kept for reuse, which saves starting a thread.
  std::atomic<bool> stuck_ = false;
};

}  // namespace rein::sandbox
