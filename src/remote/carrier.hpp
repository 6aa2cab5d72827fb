#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "base/program.hpp"
#include "base/result.hpp"
#include "remote/answer.hpp"

namespace rein::remote {

/// Keeps the start of what an engine's client says on stderr.
OutputSink noting(std::string& complaint);

/// An engine's client that carries one command's output, on a thread of its own. It outlasts the
/// command for as long as a background child of that prints. Destroying it ends the client, which
/// does not end the command.
class Carrier {
 public:
  /// `sink` gets the answer that bears `nonce`, until `let_go`.
  Carrier(Program client, std::string_view nonce, OutputSink sink);

  enum class Until { answered, client_ends };

  /// Returns whether that came about; with `or_refused`, also once the sink wants no more.
  bool wait(const std::stop_token& stop, Duration limit, Until until, bool or_refused = false);

  bool refused();

  struct Outcome {
    std::optional<int> status;  ///< The command's.
    int client_code = 0;        ///< These two are known only if the client has ended.
    std::string complaint;
  };
  Result<Outcome> let_go();

 private:
  bool take(std::string_view bytes);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  AnswerReader reader_;
  OutputSink sink_;
  bool refused_ = false;
  std::optional<Result<Outcome>> ended_;
  std::jthread thread_;
};

}  // namespace rein::remote
