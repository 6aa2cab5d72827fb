#pragma once

#include <string>

#include "harness/step_context.hpp"

namespace rein::harness {

/// Returns a hint for the model: the git, shell or Python idiom that matches the step's words.
/// Empty if none matches. No I/O.
std::string command_hints_for(const StepContext& survey, std::string_view language);

}  // namespace rein::harness
