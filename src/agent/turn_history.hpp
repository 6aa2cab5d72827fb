#pragma once

#include <mutex>

#include "agent/approval_broker.hpp"
#include "agent/guards.hpp"
#include "agent/turn_tree.hpp"

namespace rein::agent {

/// Moves a session's files and conversation together between turns, for undo, redo and `/tree`.
/// Nothing is deleted: the next entry just gets another parent. Called on the session's thread.
class TurnHistory {
 public:
  /// Without `checkpoints` only the conversation moves.
  TurnHistory(Journal& journal, Broker& broker, Guards& guards, Workspace& workspace,
              std::unique_ptr<Checkpoints> checkpoints)
      : journal_(journal),
        broker_(broker),
        guards_(guards),
        workspace_(workspace),
        checkpoints_(std::move(checkpoints)) {}

  void begin_turn();
  void end_turn();

  /// Call when the session's work has ended.
  void close();

  /// Remembers that this prompt was a task, so that it is one again when it is resent.
  void note_task(std::string prompt) { tasks_.insert(std::move(prompt)); }

  /// Call these around each call that may change something, including a subagent's. Thread-safe.
  /// Both fail as `blocked` if a change could not be recorded and the user did not allow it.
  Result<> before_change(const Effect& effect, const std::stop_token& stop);
  Result<> after_change(const Effect& effect);

  /// Null if changes are not recorded. Thread-safe.
  std::unique_ptr<ChangeWatch> watch() { return checkpoints_ ? checkpoints_->watch() : nullptr; }

  /// Each returns a description of what it did. `undo` also returns the undone prompt.
  Result<CommandResult> undo(const std::stop_token& stop);
  Result<CommandResult> redo(const std::stop_token& stop);
  Result<CommandResult> go_to(std::string_view turn, const std::stop_token& stop);

  /// The diff from before this conversation's first change to now.
  Result<std::string> diff();

 private:
  bool permit(const Error& why);
  Result<> take_refusal();
  void warn_if_failed(const Result<>& stored);
  Result<std::string> move(const Tree& tree, std::uint64_t target, const std::stop_token& stop);

  Journal& journal_;
  Broker& broker_;
  Guards& guards_;
  Workspace& workspace_;

  std::mutex mutex_;
  bool recording_ = false;  ///< The journal has the turn's checkpoint.

  std::mutex permit_mutex_;
  std::stop_token stop_;  ///< The stop token of the latest call.
  /// Whether unrecordable changes are allowed for the rest of the turn.
  std::optional<bool> allowed_;
  std::optional<Error> refusal_;

  std::vector<std::uint64_t> undone_;  ///< The heads that /redo returns to.
  std::set<std::string, std::less<>> tasks_;
  std::unique_ptr<Checkpoints> checkpoints_;
};

}  // namespace rein::agent
