#pragma once

#include <string>

#include "agent/guards.hpp"

/// What the agent runs in the workspace of its own accord, and not at the model's call.
namespace rein::agent {

struct Check {
  Exit exit;
  std::string tail;  ///< The end of its output.
};

/// Runs the user's `verify` command.
Result<Check> run_check(const std::string& command, Workspace& workspace, const Secrets& secrets,
                        std::size_t limit, const std::stop_token& stop);

}  // namespace rein::agent
