#pragma once

#include <string>

#include "agent/guards.hpp"

/// The check that rein runs in the workspace by itself, without a tool call from the model.
namespace rein::agent {

struct CheckResult {
  Exit exit;
  std::string tail;  ///< The end of its output.
};

/// Runs the user's `verify` command.
Result<CheckResult> run_check(const std::string& command, Workspace& workspace,
                              const Secrets& secrets, std::size_t limit,
                              const std::stop_token& stop);

}  // namespace rein::agent
