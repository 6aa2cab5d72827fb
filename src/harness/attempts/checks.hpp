#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/attempts/attempt_effect.hpp"
#include "harness/step_context.hpp"

namespace rein::harness {

/// Whether a step asks to make a failing test or check pass.
bool is_about_failure(const StepContext& context, const RunContext& run);

/// Describes a changed file that no longer parses or that uses an undefined name. Returns an empty
/// string if there is none.
std::string new_syntax_error(const AttemptEffect& effect,
                             const std::set<std::string>& broken_before, ProjectView& project,
                             RunContext& run);

/// Like `new_syntax_error`, but for the current content of one file.
std::string syntax_error_in(const std::string& path, ProjectView& project, RunContext& run);

/// The commands that can judge one step: `--verify`, the request's examples and the project's
/// tests. Any changes that they make to files are discarded.
class Checks {
 public:
  enum class Position { early, last_change, last };

  struct CheckReport {
    std::string problem;    ///< Empty if the checks accept the change.
    std::string output;     ///< The failed check's output, for the model.
    bool progress = false;  ///< Fewer tests fail than before, and none is a new failure.
    bool regression =
        false;  ///< Only the project's tests fail, and they may expect the old behaviour.
    std::vector<std::string> proofs;  ///< Checks that failed before, and pass now.
    std::vector<std::string> passed;  ///< The other checks that pass.
  };

  Checks(const StepContext& context, Position position, ProjectView& project, RunContext& run);

  /// Runs each check before the change, to learn what the change must fix and must not break.
  Result<> run_baseline();

  /// Returns the output of the first failing check that the step must fix; empty if there is none.
  [[nodiscard]] std::string failure() const;

  /// Whether the baseline ran at least one check, and all passed.
  [[nodiscard]] bool all_pass() const;

  Result<CheckReport> judge();

 private:
  struct Check {
    std::string name;
    std::string command;  ///< Empty for `--verify`.
    std::string output;   ///< The expected output, if it is known.
    bool wanted = false;  ///< The request needs the check to pass, even if it failed before.
    bool may_describe_bug = false;
    bool passed = false;  ///< The baseline's result. The next member holds its output.
    std::string said;
  };

  void add_examples();
  void add_tests();
  Result<CallResult> run(const Check& check);
  [[nodiscard]] std::string excerpt_of(std::string_view output) const;

  const StepContext& context_;
  Position position_;
  ProjectView& project_;
  RunContext& run_;
  std::vector<Check> checks_;
};

}  // namespace rein::harness
