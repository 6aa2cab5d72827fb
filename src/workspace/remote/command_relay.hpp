#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "base/os/fd.hpp"
#include "base/program.hpp"
#include "base/result.hpp"
#include "workspace/remote/reply_reader.hpp"

namespace rein::remote {

/// Returns a sink that keeps the end of a client's stderr in `errors`.
OutputSink keep_errors(std::string& errors);

/// Runs the client (ssh, docker exec and so on) for one remote command on a thread of its own, and
/// relays the command's output. The client keeps running for as long as a background child of the
/// command holds the output open. Destroying the relay ends the client, but not the command.
///
/// Other threads may call only `ends_within` and `drop_output`.
class CommandRelay {
 public:
  /// `sink` receives the reply marked with `nonce`, during `follow` and `detach`. It is called with
  /// no lock held, since it may use the workspace, which may then end this connection.
  CommandRelay(Program client, std::string_view nonce, OutputSink sink);

  enum class Until { answered, client_ends };

  /// Relays output until `until` is reached or, with `or_refused`, the sink returns false. Returns
  /// false on a stop or after `limit`.
  bool follow(const std::stop_token& stop, Duration limit, Until until, bool or_refused = false);

  [[nodiscard]] bool refused() const { return refused_; }

  struct CommandEnd {
    std::optional<int> status;  ///< The command's exit code.
    int client_code = 0;        ///< These two are known only if the client has ended.
    std::string errors;
  };
  /// Passes the remaining output to the sink, and drops any later output.
  Result<CommandEnd> detach();

  bool ends_within(Duration limit);

  /// Drops all further output, so that the sink cannot block the client.
  void drop_output();

 private:
  void take(std::string_view bytes, const std::stop_token& stop);
  void pass_on(std::unique_lock<std::mutex> lock);

  OutputSink sink_;
  bool refused_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  RemoteReplyReader reader_;
  std::string unread_;
  bool followed_ = true;
  std::optional<Result<CommandEnd>> ended_;
  os::Fd input_;  ///< A duplicate of the client's stdin socket, which the caller may close.
  std::jthread thread_;
};

}  // namespace rein::remote
