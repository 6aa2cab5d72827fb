#pragma once

#include <string>

#include "config/instructions.hpp"
#include "config/settings.hpp"

namespace rein::session {

/// It holds nothing that changes during a session, or from one day to the next, so that servers can
/// reuse their cache of it.
std::string system_prompt(HarnessKind harness, const config::Settings& settings,
                          const std::string& cwd, const std::vector<std::string>& added_folders,
                          const config::Instructions& instructions);

}  // namespace rein::session
