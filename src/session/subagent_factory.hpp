#pragma once

#include "session/shared_services.hpp"

namespace rein::session {

/// The sub-agents that a session with these settings may have. `parent` is its own id if it is one
/// itself, and `depth` counts its ancestors.
agent::SubagentSetup subagents_for(const std::shared_ptr<const SharedServices>& services,
                                   const config::Settings& settings, const std::string& parent = {},
                                   std::size_t depth = 0);

}  // namespace rein::session
