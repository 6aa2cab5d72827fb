#pragma once

#include "policy/call_footprint.hpp"

namespace rein::policy {

/// Returns the footprint that `allow` rules and saved approvals must cover. Outside an enforced
/// sandbox, the state that earlier commands have left can make an allowed line run other code. A
/// working folder therefore counts as a `cd` before the line. With changed variables, only a rule
/// for all commands covers the line, or an approval of that line with the same variables.
Footprint in_shell_context(Footprint print, const Effect& effect, Workspace& workspace);

}  // namespace rein::policy
