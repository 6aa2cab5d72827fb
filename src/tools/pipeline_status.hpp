#pragma once

#include "tools/shell_report.hpp"

namespace rein::tools {

/// Marks a command as failed if its exit code hides the failure of an earlier stage of any of its
/// pipelines, as in `pytest | tail`. A search that finds nothing has not failed. If the outcome of
/// a stage was not seen, as when SIGPIPE ends it, the command is marked as inconclusive.
///
/// `pipefail` cannot tell those apart, and would also change what `&&` and `if` do.
void judge_pipelines(ToolOutput& result, const Pipelines& pipelines);

}  // namespace rein::tools
