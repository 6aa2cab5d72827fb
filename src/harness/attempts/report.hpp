#pragma once

#include <span>

#include "harness/attempts/step_solver.hpp"

/// Writes the final report of a run that the attempts harness led, without the model. No I/O.
namespace rein::harness {

/// `changed` lists the paths that differ from the start. `verified` says that the user's check
/// passed.
event::RunEnd report_success(std::span<const StepResult> steps, std::vector<std::string> changed,
                             bool git_changed, bool verified);

/// `step` is the text of the step that failed, if the request has several.
event::RunEnd report_failure(const StepResult& failed, std::string_view step,
                             const RunProgress& progress);

}  // namespace rein::harness
