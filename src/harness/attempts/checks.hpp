#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/attempts/attempt_effect.hpp"
#include "harness/step_context.hpp"

namespace rein::harness {

/// Whether a step is about making something pass.
bool is_about_failure(const StepContext& survey, const RunContext& run);

/// Why a changed file no longer parses, or uses a name that nothing defines. Empty if none does.
std::string new_syntax_error(const AttemptEffect& effect,
                             const std::set<std::string>& broken_before, ProjectView& project,
                             RunContext& run);

/// The same for one file as it is now.
std::string syntax_error_in(const std::string& path, ProjectView& project, RunContext& run);

/// What can be run to judge one step: `--verify`, the request's examples and the project's tests.
/// Whatever they write is discarded.
class Checks {
 public:
  enum class Position { early, last_change, last };

  struct Verdict {
    std::string problem;    ///< Empty if all is well.
    std::string output;     ///< Of the check that failed, for the model.
    bool progress = false;  ///< Fewer tests fail than before, and no new one.
    bool regression =
        false;  ///< Only the project's tests object, which may expect the old behaviour.
    std::vector<std::string> proofs;  ///< Checks that failed before, and pass now.
    std::vector<std::string> passed;  ///< The others that pass.
  };

  Checks(const StepContext& survey, Position position, ProjectView& project, RunContext& run);

  /// Runs each before the change, which tells what the change must fix and must not break.
  Result<> run_baseline();

  /// The output of the first that the step must fix; empty if there is none.
  [[nodiscard]] std::string failure() const;

  /// Whether any ran, and all passed.
  [[nodiscard]] bool all_pass() const;

  Result<Verdict> judge();

 private:
  struct Check {
    std::string name;
    std::string command;  ///< Empty for `--verify`.
    std::string output;   ///< What it must print, if that is known.
    bool wanted = false;  ///< The request wants it to pass, whatever it did before.
    bool may_describe_bug = false;
    bool passed = false;  ///< These are from the baseline.
    std::string said;
  };

  void add_examples();
  void add_tests();
  Result<CallResult> run(const Check& check);
  [[nodiscard]] std::string excerpt_of(std::string_view output) const;

  const StepContext& survey_;
  Position position_;
  ProjectView& project_;
  RunContext& run_;
  std::vector<Check> checks_;
};

}  // namespace rein::harness
