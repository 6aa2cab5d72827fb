#pragma once

#include <span>

#include "api/tool.hpp"

namespace rein::tools {

/// Marks a command as failed if its exit code hides the failure of an earlier stage of its last
/// pipeline, as in `pytest | tail`. `codes` are the stages' exit codes. A search that finds nothing
/// and a program whose reader has stopped early have not failed.
///
/// `pipefail` cannot tell those apart, and would also change what `&&` and `if` do.
void judge_pipeline(ToolOutput& result, std::span<const int> codes);

}  // namespace rein::tools
