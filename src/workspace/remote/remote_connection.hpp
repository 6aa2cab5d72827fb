#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "base/os/helper_process.hpp"
#include "workspace/remote/command_relay.hpp"
#include "workspace/remote/remote_machine.hpp"

namespace rein::remote {

/// remote_agent.sh on one machine, from the start of its lifeline to the end of it. Paths go as
/// arguments and content over stdin. Safe to use from several threads.
class RemoteConnection {
 public:
  /// `session` names the far side's temporary folder, which outlasts one connection.
  static Result<std::shared_ptr<RemoteConnection>> open(
      std::shared_ptr<const RemoteMachine> machine, const std::string& session,
      const std::stop_token& stop);

  [[nodiscard]] bool alive() const { return !lost_ && lifeline_->running(); }
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] const std::string& temporary() const { return temporary_; }

  /// The file that the operation `stamp` makes for a name.
  [[nodiscard]] std::string stamp_file(std::string_view name) const {
    return fmt::format("{}/{}/stamp.{}", temporary_, nonce_, name);
  }

  /// One of the small operations, through the lifeline. An error has the far side's words for the
  /// cause, and the cause `unreachable` if it is the connection.
  Result<std::string> ask(std::string_view operation, std::string_view argument);

  /// One that moves content, through an exec of its own.
  Result<std::string> call(const Argv& operation, const std::stop_token& stop,
                           std::string input = {});

  /// A timeout or a stop ends the program over there too.
  Result<Exit> run(const Program& program, const OutputSink& sink, const std::stop_token& stop);

  /// Ends all that was started through it.
  void end();

 private:
  explicit RemoteConnection(std::shared_ptr<const RemoteMachine> machine);

  [[nodiscard]] Argv command(const std::string& nonce, const Argv& operation,
                             RemoteMachine::Use use) const;
  void tell(std::string_view operation, std::string_view argument);  ///< Needs the mutex.
  Result<std::string> next_answer(const std::stop_token& stop, Duration patience);

  const std::shared_ptr<const RemoteMachine> machine_;  ///< A call may outlast its workspace's end.
  std::string nonce_;
  std::string root_;
  std::string temporary_;
  std::mutex mutex_;
  std::unique_ptr<os::HelperProcess> lifeline_;
  std::atomic<bool> lost_ = false;
  std::mutex carriers_mutex_;
  std::vector<std::shared_ptr<CommandRelay>> carriers_;
};

}  // namespace rein::remote
