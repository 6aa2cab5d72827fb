#pragma once

#include <string>

#include "harness/step_context.hpp"

/// Preconditions: what must be true before a step, derived from the step's wording.
namespace rein::harness {

/// Describes an assumption of the step that is false, such as that a file to rename exists. Returns
/// an empty string if there is none.
std::string missing_premise(const ParsedRequest& request, const StepContext& context,
                            ProjectView& project);

/// Whether the mention is the direct object of one of `verbs`.
bool is_object_of(const Mention& mention, std::string_view verbs);

/// Returns the full name of the branch or tag that a mention refers to; empty if it is neither.
std::string ref_in(const Mention& mention, const Clause& clause, const GitState& git);

}  // namespace rein::harness
