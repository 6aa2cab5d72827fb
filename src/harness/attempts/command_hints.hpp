#pragma once

#include <string>

#include "harness/step_context.hpp"

namespace rein::harness {

/// Returns a hint for the model: the git, shell or Python idiom that matches the step's words.
/// Empty if none matches. No I/O.
std::string command_hints_for(const StepContext& survey, std::string_view language);

/// Whether the model has copied one of a hint's placeholders, such as `FILE`, into its commands.
bool has_placeholder(std::string_view commands, const Step& step);

}  // namespace rein::harness
