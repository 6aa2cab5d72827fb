#pragma once

#include <string>
#include <vector>

#include "harness/attempts/attempt_effect.hpp"
#include "harness/step_context.hpp"

/// What a step's own words say must be true after it.
namespace rein::harness {

/// Whether the step deletes a file or a ref only if a condition holds, which rein cannot check.
bool deletes_conditionally(const StepContext& survey);

struct Expectation {
  enum class Kind {
    path_exists,
    path_gone,
    matches_gone,       ///< No file is left that the step's patterns match.
    extension_changed,  ///< Each file that the first pattern matched has the second one's ending.
    executable,
    ref_exists,
    ref_gone,
    on_branch,
    merged,
    new_commit,
    commit_subject,
    applies_commit,  ///< A new commit copies or reverts the one with that subject.
    committed,
    untracked,
    text_added,
    text_removed,
    name_gone,  ///< No source file uses it any more.
  };
  Kind kind;
  std::string subject;

  /// "`a.txt` exists"
  [[nodiscard]] std::string text() const;
};

std::vector<Expectation> expectations_of(const StepContext& survey, ProjectView& project);

/// Without an `effect`, what can only be seen in one counts as met.
bool is_met(const Expectation& expectation, const StepContext& survey, const AttemptEffect* effect,
            ProjectView& project);

/// Whether these leave so little open that an attempt which meets them needs no second opinion.
bool pins_result(const std::vector<Expectation>& expectations, const StepContext& survey);

}  // namespace rein::harness
