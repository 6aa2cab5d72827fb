#pragma once

#include <string>

#include "api/workspace.hpp"
#include "config/instructions.hpp"
#include "config/settings.hpp"

namespace rein::session {

/// Builds the stable part of the system prompt. It holds nothing that changes during a session or
/// from day to day, so that servers can keep it cached. It does not start the sandbox.
std::string system_prompt(HarnessKind harness, const config::Settings& settings,
                          Workspace& workspace, const std::vector<std::string>& added_folders,
                          const config::Instructions& instructions);

}  // namespace rein::session
