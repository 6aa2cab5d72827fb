#pragma once

#include <string>
#include <vector>

#include "harness/attempts/attempt_effect.hpp"
#include "harness/step_context.hpp"

/// Postconditions: what must be true after a step, derived from the step's wording.
namespace rein::harness {

/// Whether the step deletes a file or a ref only if a condition holds, which rein cannot check.
bool deletes_conditionally(const StepContext& context);

struct Expectation {
  enum class Kind {
    path_exists,
    path_gone,
    path_changed,
    matches_gone,  ///< No file is left that the step's patterns match.
    /// Each file that matched the first pattern now has the second one's extension.
    extension_changed,
    executable,
    ref_exists,
    ref_gone,
    on_branch,
    merged,
    new_commit,
    commit_subject,
    applies_commit,  ///< A new commit cherry-picks or reverts the commit with that subject.
    committed,
    untracked,
    text_added,
    text_removed,
    name_gone,  ///< No source file uses the name any more.
  };
  Kind kind;
  std::string subject;

  /// Describes the postcondition, as in "a.txt exists".
  [[nodiscard]] std::string text() const;
};

std::vector<Expectation> expectations_of(const StepContext& context, ProjectView& project);

/// If `effect` is null, a postcondition that can only be checked against an effect counts as met.
bool is_met(const Expectation& expectation, const StepContext& context, const AttemptEffect* effect,
            ProjectView& project);

/// Whether the postconditions determine the result so closely that an attempt which meets them
/// needs no second attempt to confirm it.
bool pins_result(const std::vector<Expectation>& expectations, const StepContext& context);

}  // namespace rein::harness
