#pragma once

#include <span>

#include "harness/attempts/step_solver.hpp"

/// The end of a run that rein has led, in rein's own words. No I/O.
namespace rein::harness {

/// `changed` are the paths that differ from the start, and `verify` is the user's check.
event::RunEnd report_success(std::span<const StepResult> steps, std::vector<std::string> changed,
                             bool git_changed, bool verified);

/// `step` is the text of the step that failed, if the request has several.
event::RunEnd report_failure(const StepResult& failed, std::string_view step,
                             const RunProgress& progress);

}  // namespace rein::harness
