#pragma once

#include <mutex>
#include <set>

#include "api/interceptor.hpp"

namespace rein::rooms {

/// The id prefix of every command that a room sends to its session.
constexpr std::string_view room_prefix = "room-";

/// The guard that limits tasks from room members, in every mode. It ignores all other runs, and the
/// subagents that those left running. Thread-safe.
class MemberLimits final : public Interceptor {
 public:
  /// Call this synchronously for each of the session's events.
  void see(const Numbered& next);

  /// Sets the signatures of the members who may start tasks, and each task's command budget.
  void allow(std::set<std::string> actors, std::size_t budget);

  /// Whether the current task started that subagent.
  bool is_the_tasks(const std::string& agent_id);

  Verdict judge(const Proposal& proposal, const std::stop_token& stop) override;

 private:
  std::mutex mutex_;
  std::set<std::string> actors_;
  std::size_t budget_ = 0;
  std::set<std::string> others_agents_;  ///< Running subagents that other runs started.
  std::optional<std::string> asker_;     ///< The member who started the current task.
  std::set<std::string> own_agents_;
  std::set<std::string> commands_;  ///< The ids of the task's calls that count towards the budget.
};

}  // namespace rein::rooms
