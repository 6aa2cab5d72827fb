#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "base/os/helper_process.hpp"
#include "workspace/sandbox/sandbox_helper.hpp"

namespace rein::sandbox {

/// One running sandbox, from the host's side. Destroying it ends every process in it. Safe to use
/// from several threads.
class SandboxProcess {
 public:
  /// `launcher` is what goes before the keeper on its command line, and the keeper's variables.
  static Result<std::shared_ptr<SandboxProcess>> start(Program launcher,
                                                       const HelperOptions& orders);

  [[nodiscard]] bool running() const { return !stuck_ && keeper_->running(); }

  /// Does not wait for those who still hold this object, whose calls then fail.
  void end() {
    stuck_ = true;
    keeper_->end();
  }

  /// Gives what follows `Reply::ok`.
  Result<HelperMessage> ask(const HelperMessage& request);

  Result<Exit> run(const Program& program, const OutputSink& sink, const std::stop_token& stop);

  HelperStatus report;
  os::Fd proxy_listener;
  os::Fd mounts;

 private:
  Result<os::Fd> open_call(const HelperMessage& request, os::Poller& poller, int attached = -1);
  Result<os::Fd> idle_line(os::Poller& poller);
  void keep(os::Fd line);
  std::unexpected<Error> lost();

  std::unique_ptr<os::HelperProcess> keeper_;
  std::mutex mutex_;
  std::vector<os::Fd> idle_;  ///< Each has a thread waiting, which spares a call the start of one.
  std::atomic<bool> stuck_ = false;
};

}  // namespace rein::sandbox
