#pragma once

#include <string>
#include <vector>

#include "config/setup_files.hpp"
#include "config/subagent_files.hpp"

namespace rein::config {

/// Adds the subagents in `~/.claude/agents` and the project's `.claude/agents` whose names are not
/// in `all` yet. `parent` are the session's settings.
FileReport add_claude_agents(std::vector<NamedAgent>& all, const SetupReader& reader,
                             const Settings& parent);

}  // namespace rein::config
