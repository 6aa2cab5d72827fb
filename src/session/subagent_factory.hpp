#pragma once

#include "session/shared_services.hpp"

namespace rein::session {

/// Sets up the subagents that a session with these settings may have. If that session is itself a
/// subagent, `parent` is its id and `depth` counts its ancestors.
agent::SubagentSetup subagents_for(const std::shared_ptr<const SharedServices>& services,
                                   const config::Settings& settings, const std::string& parent = {},
                                   std::size_t depth = 0);

}  // namespace rein::session
