#pragma once

#include <string>

#include "harness/step_context.hpp"

/// What a step's own words say must be true before it.
namespace rein::harness {

/// Something that the step takes for granted and that is not so, such as a file to rename that does
/// not exist. Empty if nothing is missing.
std::string missing_premise(const ParsedRequest& request, const StepContext& survey,
                            ProjectView& project);

/// Whether the mention is what one of `verbs` acts on.
bool is_object_of(const Mention& mention, std::string_view verbs);

/// The full name of the branch or tag that a mention stands for; empty if it is neither.
std::string ref_in(const Mention& mention, const Clause& clause, const GitState& git);

}  // namespace rein::harness
