#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "agent/approval_broker.hpp"
#include "agent/guards.hpp"
#include "agent/session.hpp"
#include "agent/turn_history.hpp"
#include "agent/usage_tracker.hpp"

namespace rein::agent {

/// What a sub-agent's session shares with its parent's, which outlives it.
struct ParentSession {
  Journal& journal;
  Broker& broker;
  Guards& guards;
  UsageTracker& usage_tracker;
  TurnHistory& turns;
  SubagentInfo agent;
  std::unique_ptr<Provider> model;  ///< Null if it has one of its own.
};

/// A session's sub-agents. Each run of one is a session of its own, on a thread of its own. Safe to
/// use from any thread.
class Subagents {
 public:
  struct Parts {
    SubagentSetup setup;
    Journal& journal;
    Broker& broker;
    Guards& guards;
    UsageTracker& usage_tracker;
    TurnHistory& turns;
    Workspace& workspace;
    const Secrets& secrets;
    std::function<std::unique_ptr<Provider>()> clone;  ///< Called only during a tool call.
  };

  /// How a run ended, for the parent's model. Its paths are absolute.
  struct Report {
    Status status = Status::completed;
    std::string text;
    Evidence evidence;

    /// For one that no call has waited for.
    [[nodiscard]] MessagePtr as_note(std::size_t limit) const;
  };

  explicit Subagents(Parts parts);
  Subagents(const Subagents&) = delete;
  Subagents& operator=(const Subagents&) = delete;
  ~Subagents() { dismiss(); }

  [[nodiscard]] const SubagentSetup& setup() const { return parts_.setup; }
  [[nodiscard]] std::vector<AgentSummary> list() const;
  [[nodiscard]] bool at_work() const;

  /// Starts a new one, and gives its id.
  Result<std::string> start(SubagentSpec spec, bool background, const std::stop_token& stop);

  /// One at work hears it before its next step. Any other is resumed with it.
  Result<> tell(const std::string& id, const std::string& text, bool background,
                const std::stop_token& stop);

  Result<> stop(const std::string& id);

  /// Waits for its run to end; a stop ends that run. Unless the report is `for_model`, `news` has
  /// it too.
  Result<Report> await(const std::string& id, bool for_model, const std::stop_token& stop);

  /// The reports that the model has not had.
  std::vector<Report> news();

  /// Waits until none is at work. Gives whether there is news.
  bool await_all(const std::stop_token& stop);

  /// Stops them all, and waits for that.
  void dismiss();

 private:
  struct Member {
    SubagentSpec spec;
    bool busy = false;
    bool running = false;  ///< Else a busy one waits for its turn.
    bool nearby = false;
    std::vector<std::string> mail;  ///< For a session that has yet to start.
    SessionPort* session = nullptr;
    std::stop_source stop;
    std::stop_token
        caller;  ///< Of the call that waits for it, whose stop reaches each member in turn.
    std::optional<Report> report;
    bool unread = false;
    std::jthread thread;
  };

  /// These two need the mutex.
  Result<Member*> find(const std::string& id);
  [[nodiscard]] bool has_room(const Member& member) const;

  Result<> launch(Member& member, bool background, const std::stop_token& stop);
  void work(Member& member, SessionSetup setup, ParentSession parent_session, bool background);
  event::RunEnd run(Member& member, SessionSetup setup, ParentSession parent_session);
  void finish(Member& member, Report report);

  Parts parts_;
  std::mutex launching_;  ///< Two `git worktree add` at once would trip over each other.
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Member> members_;
};

/// The `agent` tool. It borrows the crew.
std::unique_ptr<Tool> make_agent_tool(Subagents& subagents);

}  // namespace rein::agent
