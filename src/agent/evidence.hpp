#pragma once

#include <array>
#include <deque>
#include <optional>
#include <set>
#include <span>

#include "agent/tool_gate.hpp"
#include "api/completion_check.hpp"
#include "api/events.hpp"

namespace rein::agent {

/// Watches the calls of one run, so that the run's report rests on what happened and not on what
/// the model claims.
class EvidenceCollector {
 public:
  explicit EvidenceCollector(Workspace& workspace) : workspace_(workspace) {}

  /// Records the calls of one reply, which began to run at `started`.
  void observe(std::span<const CallOutcome> outcomes, WallTime started);

  /// Records the end of a command, which may have run in the background.
  void observe(const ToolOutput::EndedCommand& command);

  /// Merges in a subagent's evidence.
  void adopt(const Evidence& evidence);

  /// How many times in a row a step, or a cycle of up to three steps, has had the same results.
  /// A step that waited starts the count again.
  [[nodiscard]] std::size_t repeats() const;

  [[nodiscard]] RunState run_state(std::size_t nudges_in_a_row) const {
    return {evidence_.tools_run, unresolved_,   unwritten_,
            !recent_.empty(),    met_obstacle_, acted_ || !changed_.empty(),
            nudges_in_a_row};
  }

  /// Records the result of the `verify` command.
  void checked(bool passed) { evidence_.verified = passed; }

  /// Adds the evidence to a run's end, and lowers its status where the evidence demands that.
  event::RunEnd report(event::RunEnd end, const std::stop_token& stop);

 private:
  void observe(const CallOutcome& outcome, WallTime started);

  Workspace& workspace_;
  Evidence evidence_;
  bool acted_ = false;  ///< A call that is not read-only has run.
  bool met_obstacle_ = false;
  std::set<std::string> changed_;
  std::optional<std::pair<WallTime, WallTime>> commands_ran_;
  std::optional<std::string> last_command_failed_;
  std::vector<ToolOutput::EndedCommand> unresolved_;
  std::vector<ToolOutput::EndedCommand> delegated_;  ///< The subagents' unresolved failures.
  std::string unwritten_;
  std::optional<Error> last_call_blocked_;
  std::deque<std::string> recent_;       ///< Fingerprints of steps, newest first.
  std::array<std::size_t, 3> echoes_{};  ///< Steps in a row that equal the one 1, 2 or 3 before.
};

}  // namespace rein::agent
