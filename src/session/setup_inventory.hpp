#pragma once

#include "config/setup_files.hpp"
#include "session/project_context.hpp"

namespace rein::session {

/// Lists the instructions, skills, commands, subagents and other agents' settings that apply to the
/// project, each with what rein makes of it. The result is sorted by path.
std::vector<config::FoundFile> setup_inventory(const ProjectContext& context);

}  // namespace rein::session
