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

/// What a subagent's session borrows from its parent session, which outlives it.
struct ParentSession {
  Journal& journal;
  Broker& broker;
  Guards& guards;
  UsageTracker& usage_tracker;
  TurnHistory& turns;
  SubagentInfo agent;
  std::unique_ptr<Provider> model;  ///< Null if the subagent has its own model.
};

struct SubagentParts {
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

/// A session's subagents. Each run of a subagent is a separate session on its own thread.
/// Thread-safe.
class Subagents {
 public:
  /// How a run ended, for the parent's model. Its paths are absolute.
  struct Report {
    Status status = Status::completed;
    std::string text;
    Evidence evidence;

    /// The report as a history message, for when no tool call waited for it.
    [[nodiscard]] MessagePtr as_note(std::size_t limit) const;
  };

  explicit Subagents(SubagentParts parts);
  Subagents(const Subagents&) = delete;
  Subagents& operator=(const Subagents&) = delete;
  ~Subagents() { dismiss(); }

  [[nodiscard]] const SubagentSetup& setup() const { return parts_.setup; }
  /// No subagent may be running.
  void replace_setup(SubagentSetup setup) { parts_.setup = std::move(setup); }
  [[nodiscard]] std::vector<AgentSummary> list() const;
  /// The name of a subagent's agent file. Empty if it has none, or if the id is unknown.
  [[nodiscard]] std::string name_of_agent(const std::string& id) const;
  [[nodiscard]] bool any_running() const;

  /// Starts a new subagent, and returns its id.
  Result<std::string> start(SubagentSpec spec, bool background, const std::stop_token& stop);

  /// A running subagent gets `text` before its next step. Any other is resumed with it.
  Result<> tell(const std::string& id, const std::string& text, bool background,
                const std::stop_token& stop);

  Result<> stop(const std::string& id);

  /// Waits for the subagent's run to end; a stop ends that run. Unless `for_model` is set, the
  /// report stays unread.
  Result<Report> await(const std::string& id, bool for_model, const std::stop_token& stop);

  /// Takes the reports that the model has not seen.
  std::vector<Report> news();

  /// Waits until no subagent is running. Returns whether there are unread reports.
  bool await_all(const std::stop_token& stop);

  /// Stops all subagents, and waits for them to end.
  void dismiss();

 private:
  struct Subagent {
    SubagentSpec spec;
    bool busy = false;
    bool running = false;  ///< False while a busy subagent waits for a free slot.
    bool nearby = false;
    std::vector<std::string> inbox;  ///< Messages for a session that has not started yet.
    SessionPort* session = nullptr;
    std::stop_source stop;
    /// The stop token of the waiting call, whose stop reaches the subagents one by one.
    std::stop_token caller;
    std::optional<Report> report;
    bool unread = false;
    std::jthread thread;
  };

  /// The caller of `find` and `has_room` must hold `mutex_`.
  Result<Subagent*> find(const std::string& id);
  [[nodiscard]] bool has_room(const Subagent& subagent) const;

  Result<> launch(Subagent& subagent, bool background, const std::stop_token& stop);
  void work(Subagent& subagent, SessionSetup setup, ParentSession parent_session, bool background);
  event::RunEnd run(Subagent& subagent, SessionSetup setup, ParentSession parent_session);
  void finish(Subagent& subagent, Report report);

  SubagentParts parts_;
  std::mutex launching_;  ///< Two concurrent `git worktree add` commands would conflict.
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Subagent> subagents_;
};

/// Makes the `agent` tool, which borrows `subagents`.
std::unique_ptr<Tool> make_agent_tool(Subagents& subagents);

}  // namespace rein::agent
