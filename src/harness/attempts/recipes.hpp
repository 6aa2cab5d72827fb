#pragma once

#include <string>

#include "harness/step_context.hpp"

namespace rein::harness {

/// The idiom of git, the shell or Python that fits a step's words, as a hint for the
/// model. Empty if none does. No I/O.
std::string recipes_for(const StepContext& survey, std::string_view language);

}  // namespace rein::harness
