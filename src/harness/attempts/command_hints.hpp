#pragma once

#include <string>

#include "harness/step_context.hpp"

namespace rein::harness {

struct Hint {
  std::string text;
  /// The command loses no content, and a small model usually fills it in rightly.
  bool reliable = false;
};

/// Returns a hint for the model: the git, shell or Python idiom that matches the step's words.
/// Empty if none matches. No I/O.
Hint command_hint_for(const StepContext& context, std::string_view language);

/// Whether the model has copied one of a hint's placeholders, such as `FILE`, into its commands.
bool has_placeholder(std::string_view commands, const Step& step);

}  // namespace rein::harness
