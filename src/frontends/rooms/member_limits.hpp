#pragma once

#include <mutex>
#include <set>

#include "api/interceptor.hpp"

namespace rein::rooms {

/// What starts the id of each command that a room sends its session.
constexpr std::string_view room_prefix = "room-";

/// The guard on a task that came from the room, in every mode. It leaves all other runs alone,
/// and the sub-agents that they have left at work. Safe to use from any thread.
class MemberLimits final : public Interceptor {
 public:
  /// For each of the session's events, before the session goes on.
  void see(const Numbered& next);

  /// The signatures of those who may have the agent act, and the commands that each task has.
  void allow(std::set<std::string> actors, std::size_t budget);

  /// Whether the task under way has started that sub-agent.
  bool is_the_tasks(const std::string& agent_id);

  Verdict judge(const Proposal& proposal, const std::stop_token& stop) override;

 private:
  std::mutex mutex_;
  std::set<std::string> actors_;
  std::size_t budget_ = 0;
  std::set<std::string> others_agents_;  ///< Those at work.
  std::optional<std::string> asker_;     ///< Of the task under way.
  std::set<std::string> own_agents_;
  std::set<std::string> commands_;  ///< The ids of its calls that count.
};

}  // namespace rein::rooms
