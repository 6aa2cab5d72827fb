#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "api/commands.hpp"
#include "api/workspace.hpp"

namespace rein::agent {

/// What the gate remembers while a prompt is being attempted, so that a new attempt neither asks
/// the person the same question again nor repeats what cannot be discarded. Thread-safe.
class AttemptMemory {
 public:
  /// The memory lasts for as long as any trial from here does.
  Result<std::unique_ptr<Trial>> begin_trial(Workspace& workspace);

  [[nodiscard]] bool in_trial() const;

  [[nodiscard]] std::optional<command::Answer> answer_to(const ToolCall& call) const;
  void note_answer(const ToolCall& call, const command::Answer& answer);

  /// A call is about to act beyond the project.
  void note_external();

  /// Whether an attempt that has since been discarded did so.
  [[nodiscard]] bool discarded_external() const;

 private:
  class Watched;

  mutable std::mutex mutex_;
  std::size_t open_trials_ = 0;
  std::map<std::pair<std::string, std::string>, command::Answer> answers_;
  std::size_t external_calls_ = 0;
  bool discarded_external_ = false;
};

}  // namespace rein::agent
