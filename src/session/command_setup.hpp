#pragma once

#include "agent/session.hpp"
#include "api/skill.hpp"
#include "session/project_context.hpp"

namespace rein::session {

/// Loads the user's own slash commands, and supplies the function that writes `/export` files.
agent::CommandSetup command_setup(const ProjectContext& context, std::span<const Skill> skills,
                                  const SessionInfo& session);

}  // namespace rein::session
