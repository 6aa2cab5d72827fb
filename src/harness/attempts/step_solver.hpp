#pragma once

#include <map>
#include <optional>

#include "harness/attempts/behavior_probe.hpp"
#include "harness/attempts/checks.hpp"
#include "harness/attempts/questions.hpp"
#include "harness/postconditions.hpp"

namespace rein::harness {

/// What the steps of one request pass on to each other.
struct RunProgress {
  std::string system;
  History dialogue;                   ///< Earlier turns, and the questions whose answers were kept.
  std::string notes;                  ///< What hooks, recall and earlier runs added to the prompt.
  std::vector<std::string> commands;  ///< The shell lines that were kept.
  std::vector<std::string> changed;   ///< And the paths that they and the edits changed.
  std::vector<std::string> not_restored;  ///< Paths that someone else changed during an attempt.
  bool acted_outside = false;
  bool omits_newline = false;  ///< From the end of a started function, which this model needs.
};

struct StepResult {
  enum class Kind {
    kept,
    already_done,  ///< What it asks for passes without any change.
    failed,
    blocked,
  };
  Kind kind = Kind::failed;
  Error why;                          ///< Unless it was kept.
  std::vector<std::string> failures;  ///< Why each attempt was discarded.
  std::string best_diff;              ///< Of an attempt that rein could neither keep nor rule out.
  std::vector<std::string> proofs;    ///< Checks that failed before, and pass now.
  std::vector<std::string> seen;      ///< Whatever else rein saw to be as it should.
};

/// Does one step of a request: asks, tries, judges and discards until an attempt can be kept. It
/// leaves the project changed only if one was.
class StepSolver {
 public:
  StepSolver(const ParsedRequest& request, const StepContext& survey, Checks::Position position,
             RunProgress& progress, ProjectView& project, RunContext& run)
      : request_(request),
        survey_(survey),
        position_(position),
        progress_(progress),
        project_(project),
        run_(run) {}

  Result<StepResult> solve();

 private:
  struct Attempt {
    Calls calls;
    AllowedChanges allowance;
    std::string prompt;  ///< These two are empty for an exact operation.
    std::string reply;
    std::string problem;                   ///< Why it cannot be kept.
    std::string output;                    ///< Of what failed, for the model.
    bool external = false;                 ///< It acted outside the project.
    bool doubtful = false;                 ///< Its problem may be none.
    bool partial = false;                  ///< It fixes some of the failing tests.
    bool certain = false;                  ///< It needs no second attempt to agree with it.
    std::optional<std::string> behaviour;  ///< What the probe printed for it.
    AttemptEffect effect;
    Checks::Verdict verdict;
  };

  Result<> prepare();
  Result<std::optional<StepResult>> try_exact_operation();
  Result<StepResult> try_questions();
  Result<Attempt> ask(const Question& question, const Attempt* last, std::size_t round);
  Result<> carry_out(Attempt& attempt);
  Result<> judge(Attempt& attempt);
  Result<std::optional<StepResult>> settle(Attempt& attempt);
  Result<std::optional<StepResult>> settle_by_behaviour();
  Result<std::string> ask_for_probe(const Attempt& attempt, const ProbedFunction& function);
  Result<std::string> behaviour_after(const Calls& calls);
  Result<StepResult> choose_or_fail();
  Result<StepResult> apply_again(const Attempt& chosen);
  StepResult keep(const Attempt& attempt);
  Result<> discard();

  const ParsedRequest& request_;
  const StepContext& survey_;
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
  std::optional<std::string> probe_;  ///< Its shell line; empty if the model gave no usable call.
  std::optional<Error> refusal_;
  StepResult result_;
};

}  // namespace rein::harness
