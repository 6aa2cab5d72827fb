#include "agent/attempt_memory.hpp"

namespace rein::agent {

class AttemptMemory::WatchedTrial final : public Trial {
 public:
  WatchedTrial(AttemptMemory& memory, std::unique_ptr<Trial> trial)
      : memory_(memory), trial_(std::move(trial)) {
    const std::scoped_lock lock(memory_.mutex_);
    ++memory_.open_trials_;
    external_calls_before_ = memory_.external_calls_;
  }
  WatchedTrial(const WatchedTrial&) = delete;
  WatchedTrial& operator=(const WatchedTrial&) = delete;
  ~WatchedTrial() override {
    const std::scoped_lock lock(memory_.mutex_);
    if (--memory_.open_trials_ > 0) return;
    memory_.answers_.clear();
    memory_.discarded_external_ = false;
  }

  Result<std::vector<FileChange>> changes() override { return trial_->changes(); }

  Result<std::vector<std::string>> discard() override {
    {
      const std::scoped_lock lock(memory_.mutex_);
      if (memory_.external_calls_ > external_calls_before_) memory_.discarded_external_ = true;
    }
    return trial_->discard();
  }

 private:
  AttemptMemory& memory_;
  std::unique_ptr<Trial> trial_;
  std::size_t external_calls_before_ = 0;
};

Result<std::unique_ptr<Trial>> AttemptMemory::begin_trial(Workspace& workspace) {
  auto trial = REIN_TRY(workspace.begin_trial());
  return std::make_unique<WatchedTrial>(*this, std::move(trial));
}

bool AttemptMemory::in_trial() const {
  const std::scoped_lock lock(mutex_);
  return open_trials_ > 0;
}

std::optional<command::Answer> AttemptMemory::answer_to(const ToolCall& call) const {
  const std::scoped_lock lock(mutex_);
  const auto found = answers_.find({call.name, call.arguments});
  return found == answers_.end() ? std::nullopt : std::optional(found->second);
}

void AttemptMemory::note_answer(const ToolCall& call, const command::Answer& answer) {
  const std::scoped_lock lock(mutex_);
  if (open_trials_ > 0) answers_[{call.name, call.arguments}] = answer;
}

void AttemptMemory::note_external() {
  const std::scoped_lock lock(mutex_);
  ++external_calls_;
}

bool AttemptMemory::discarded_external() const {
  const std::scoped_lock lock(mutex_);
  return discarded_external_;
}

}  // namespace rein::agent
