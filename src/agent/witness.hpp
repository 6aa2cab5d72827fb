#pragma once

#include <array>
#include <deque>
#include <optional>
#include <set>
#include <span>

#include "agent/ending.hpp"
#include "agent/gate.hpp"
#include "protocol/events.hpp"

namespace rein::agent {

/// Watches the calls of one run, so that its report rests on what happened and not on what the
/// model says.
class Witness {
 public:
  explicit Witness(Workspace& workspace) : workspace_(workspace) {}

  /// Takes the calls of one reply, which began to run at `started`.
  void observe(std::span<const Outcome> outcomes, WallTime started);

  /// Takes what a sub-agent was seen to do.
  void adopt(const Evidence& evidence);

  /// How many times in a row the same step, or round of up to three, has had the same results.
  [[nodiscard]] std::size_t repeats() const;

  /// Even one that was invalid or blocked.
  [[nodiscard]] bool saw_a_call() const { return !recent_.empty(); }

  [[nodiscard]] bool may_have_changed() const { return acted_ || !changed_.empty(); }

  [[nodiscard]] Standing standing() const { return {evidence_.tools_run, unresolved_, unwritten_}; }

  /// The `verify` command has run.
  void checked(bool passed) { evidence_.verified = passed; }

  /// Adds the evidence to a run's end, and lowers its status where the evidence demands that.
  event::RunEnd testify(event::RunEnd end, const std::stop_token& stop);

 private:
  void observe(const Outcome& outcome, WallTime started);

  Workspace& workspace_;
  Evidence evidence_;
  bool acted_ = false;  ///< Something ran that does more than look.
  std::set<std::string> changed_;
  std::optional<std::pair<WallTime, WallTime>> commands_ran_;
  std::optional<std::string> last_command_failed_;
  std::vector<ToolOutput::Command> unresolved_;
  std::string unwritten_;
  std::optional<Error> last_call_blocked_;
  std::deque<std::string> recent_;       ///< Fingerprints of steps, newest first.
  std::array<std::size_t, 3> echoes_{};  ///< Steps in a row that equal the one 1, 2 or 3 before.
};

}  // namespace rein::agent
