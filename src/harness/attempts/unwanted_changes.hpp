#pragma once

#include <string>
#include <vector>

#include "harness/attempts/attempt_effect.hpp"
#include "harness/step_context.hpp"

namespace rein::harness {

struct AllowedChanges {
  std::vector<std::string> targets;  ///< Files that rein itself chose to change.
  std::vector<std::string> earlier;  ///< Paths that the request's earlier steps changed.
  bool exact = false;                ///< The change is an exact operation, made without the model.
  bool wrote_code = false;           ///< The model wrote a whole function or file.
  bool runs_script =
      false;  ///< The step runs one of the project's scripts, which may write any file.
};

/// Describes a change by the attempt that its step did not ask for. Empty if there is none.
std::string damage_in(const AttemptEffect& effect, const StepContext& context,
                      const AllowedChanges& allowance, ProjectView& project);

}  // namespace rein::harness
