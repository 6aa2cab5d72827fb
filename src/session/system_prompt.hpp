#pragma once

#include <string>

#include "config/instructions.hpp"
#include "config/settings.hpp"

namespace rein::session {

/// Builds the system prompt. It holds nothing that changes during a session or from day to day, so
/// that servers can keep it cached.
std::string system_prompt(HarnessKind harness, const config::Settings& settings,
                          const std::string& cwd, const std::vector<std::string>& added_folders,
                          const config::Instructions& instructions);

}  // namespace rein::session
