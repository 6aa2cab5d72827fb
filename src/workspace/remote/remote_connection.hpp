#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "base/os/helper_process.hpp"
#include "workspace/remote/command_relay.hpp"
#include "workspace/remote/remote_machine.hpp"

namespace rein::remote {

/// A connection to remote_agent.sh on one machine. It lasts as long as its control shell, a
/// long-lived `sh` that answers small queries. Paths are sent as arguments and content over stdin.
/// Thread-safe.
class RemoteConnection {
 public:
  /// `session` names the remote temporary folder, which is kept across connections.
  static Result<std::shared_ptr<RemoteConnection>> open(
      std::shared_ptr<const RemoteMachine> machine, const std::string& session,
      const std::stop_token& stop);

  [[nodiscard]] bool alive() const { return !lost_ && control_shell_->running(); }
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] const std::string& temporary() const { return temporary_; }

  /// The path of the file that the operation `stamp` creates for `name`.
  [[nodiscard]] std::string stamp_file(std::string_view name) const {
    return fmt::format("{}/{}/stamp.{}", temporary_, nonce_, name);
  }

  /// Runs a small operation in the control shell. An error carries the remote message, or has the
  /// cause `unreachable` if the connection failed.
  Result<std::string> ask(std::string_view operation, std::string_view argument);

  /// Runs an operation that transfers content, in an exec of its own.
  Result<std::string> call(const Argv& operation, const std::stop_token& stop,
                           std::string input = {});

  /// Runs a program. A timeout or a stop also ends it on the remote machine.
  Result<Exit> run(const Program& program, const OutputSink& sink, const std::stop_token& stop);

  /// Ends everything that was started through this connection.
  void end();

 private:
  explicit RemoteConnection(std::shared_ptr<const RemoteMachine> machine);

  [[nodiscard]] Argv command(const std::string& nonce, const Argv& operation,
                             RemoteMachine::Use use) const;
  void tell(std::string_view operation, std::string_view argument);  ///< Needs the mutex.
  Result<std::string> next_answer(const std::stop_token& stop, Duration timeout);

  const std::shared_ptr<const RemoteMachine> machine_;  ///< A call may outlive the workspace.
  std::string nonce_;
  std::string root_;
  std::string temporary_;
  std::mutex mutex_;
  std::unique_ptr<os::HelperProcess> control_shell_;
  std::atomic<bool> lost_ = false;
  std::mutex relays_mutex_;
  std::vector<std::shared_ptr<CommandRelay>> relays_;
};

}  // namespace rein::remote
