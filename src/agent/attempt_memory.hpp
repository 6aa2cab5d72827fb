#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "api/commands.hpp"
#include "api/workspace.hpp"

namespace rein::agent {

/// What the gate remembers across attempts at one prompt, so that a new attempt neither asks the
/// user the same question again nor repeats an action that cannot be discarded. Thread-safe.
class AttemptMemory {
 public:
  /// The memory is kept for as long as any trial that was begun here is open.
  Result<std::unique_ptr<Trial>> begin_trial(Workspace& workspace);

  [[nodiscard]] bool in_trial() const;

  [[nodiscard]] std::optional<command::Answer> answer_to(const ToolCall& call) const;
  void note_answer(const ToolCall& call, const command::Answer& answer);

  /// Records that a call is about to act outside the project.
  void note_external();

  /// Whether an attempt that was later discarded acted outside the project.
  [[nodiscard]] bool discarded_external() const;

 private:
  class WatchedTrial;

  mutable std::mutex mutex_;
  std::size_t open_trials_ = 0;
  std::map<std::pair<std::string, std::string>, command::Answer> answers_;
  std::size_t external_calls_ = 0;
  bool discarded_external_ = false;
};

}  // namespace rein::agent
