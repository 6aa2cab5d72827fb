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

/// Keeps the start of what an engine's client says on stderr.
OutputSink noting(std::string& complaint);

/// An engine's client that carries one command's output, on a thread of its own. It outlasts the
/// command for as long as a background child of that prints. Destroying it ends the client, which
/// does not end the command.
///
/// Only `ends_within` is for other threads than the one that made it.
class CommandRelay {
 public:
  /// `sink` gets the answer that bears `nonce`, during `follow` and `let_go`. It is called with no
  /// lock held, since it may use the workspace, which may then end this very connection.
  CommandRelay(Program client, std::string_view nonce, OutputSink sink);

  enum class Until { answered, client_ends };

  /// Returns whether that came about; with `or_refused`, also once the sink wants no more.
  bool follow(const std::stop_token& stop, Duration limit, Until until, bool or_refused = false);

  [[nodiscard]] bool refused() const { return refused_; }

  struct Outcome {
    std::optional<int> status;  ///< The command's.
    int client_code = 0;        ///< These two are known only if the client has ended.
    std::string complaint;
  };
  /// Later output is dropped.
  Result<Outcome> let_go();

  bool ends_within(Duration limit);

  /// From now on, so that no sink holds the client up.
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
  std::optional<Result<Outcome>> ended_;
  os::Fd input_;  ///< A duplicate of the client's stdin socket, which the caller may close.
  std::jthread thread_;
};

}  // namespace rein::remote
