#pragma once

#include <map>
#include <optional>

#include "harness/attempts/checks.hpp"
#include "harness/attempts/questions.hpp"
#include "harness/postconditions.hpp"

namespace rein::harness {

/// State that the steps of one request share.
struct RunProgress {
  std::string system;
  History dialogue;                   ///< Earlier turns, and the questions whose answers were kept.
  std::string notes;                  ///< What hooks, recall and earlier runs added to the prompt.
  std::vector<std::string> commands;  ///< The shell commands of the kept attempts.
  std::vector<std::string> changed;   ///< The paths that the kept attempts changed.
  std::vector<std::string> not_restored;  ///< Paths that someone else changed during an attempt.
  bool acted_outside = false;
  /// This model needs a prefilled function header to end without a newline.
  bool omits_newline = false;
};

struct StepResult {
  enum class Kind {
    kept,
    already_done,  ///< The step's goal is met without any change.
    failed,
    blocked,
  };
  Kind kind = Kind::failed;
  Error why;                          ///< Why the step failed or was blocked.
  std::vector<std::string> failures;  ///< Why each attempt was discarded.
  std::string best_diff;  ///< The diff of an attempt that rein could neither accept nor rule out.
  std::vector<std::string> proofs;  ///< Checks that failed before, and pass now.
  std::vector<std::string> seen;    ///< Other facts that rein confirmed.
};

/// Solves one step of a request. It asks the model, applies the answer, judges the effect and
/// discards it, until an attempt can be kept. The project stays changed only if one was kept.
class StepSolver {
 public:
  StepSolver(const ParsedRequest& request, const StepContext& context, Checks::Position position,
             RunProgress& progress, ProjectView& project, RunContext& run)
      : request_(request),
        context_(context),
        position_(position),
        progress_(progress),
        project_(project),
        run_(run) {}

  Result<StepResult> solve();

 private:
  struct Attempt {
    Calls calls;
    AllowedChanges allowance;
    std::string prompt;  ///< `prompt` and `reply` are empty for an exact operation.
    std::string reply;
    std::string problem;    ///< Why the attempt cannot be kept.
    std::string output;     ///< The failed call's or check's output, for the model.
    bool external = false;  ///< The attempt acted outside the project.
    bool doubtful = false;  ///< `problem` may be a false alarm.
    bool partial = false;   ///< The attempt fixes some of the failing tests.
    bool certain = false;   ///< No second attempt has to confirm this one.
    AttemptEffect effect;
    Checks::CheckReport verdict;
  };

  Result<> prepare();
  Result<std::optional<StepResult>> try_exact_operation();
  Result<StepResult> try_questions();
  Result<Attempt> ask(const Question& question, const Attempt* last, std::size_t round);
  Result<> carry_out(Attempt& attempt);
  Result<> judge(Attempt& attempt);
  [[nodiscard]] bool may_be_confirmed(const Attempt& attempt) const;
  Result<std::optional<StepResult>> settle(Attempt& attempt);
  Result<StepResult> choose_or_fail();
  Result<StepResult> apply_again(const Attempt& chosen);
  StepResult keep(const Attempt& attempt);
  Result<> discard();

  const ParsedRequest& request_;
  const StepContext& context_;
  Checks::Position position_;
  RunProgress& progress_;
  ProjectView& project_;
  RunContext& run_;

  std::optional<Checks> checks_;
  std::vector<Expectation> expectations_;
  std::set<std::string> broken_before_;
  GitState git_before_;
  std::unique_ptr<Trial> trial_;
  std::vector<Attempt> tried_;
  std::optional<Error> refusal_;
  StepResult result_;
};

}  // namespace rein::harness
