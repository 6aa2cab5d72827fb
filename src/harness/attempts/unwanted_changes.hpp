#pragma once

#include <string>
#include <vector>

#include "harness/attempts/attempt_effect.hpp"
#include "harness/step_context.hpp"

namespace rein::harness {

struct AllowedChanges {
  std::vector<std::string> targets;  ///< Files that rein itself chose to have changed.
  std::vector<std::string> earlier;  ///< Paths that the request's earlier steps changed.
  bool exact = false;                ///< It is an exact operation of rein's own.
  bool wrote_code = false;           ///< A whole function or file was written anew.
};

/// What an attempt did that its step did not ask for. Empty if nothing.
std::string damage_in(const AttemptEffect& effect, const StepContext& survey,
                      const AllowedChanges& allowance, ProjectView& project);

}  // namespace rein::harness
