#pragma once

#include <span>

#include "tools/shell_report.hpp"

namespace rein::tools {

/// Marks a command as failed if its exit code hides the failure of an earlier stage of a
/// pipeline, as in `pytest | tail`. A search that finds nothing
/// and a program whose reader has stopped early have not failed.
///
/// `pipefail` cannot tell those apart, and would also change what `&&` and `if` do.
void judge_pipeline(ToolOutput& result, std::span<const PipelineCodes> pipelines);

}  // namespace rein::tools
