#pragma once

#include "app/outfit.hpp"

namespace rein::app {

/// The sub-agents that a session with these settings may have. `parent` is its own id if it is one
/// itself, and `depth` counts its ancestors.
agent::CrewSetup crew_for(const std::shared_ptr<const Outfit>& outfit,
                          const config::Settings& settings, const std::string& parent = {},
                          std::size_t depth = 0);

}  // namespace rein::app
