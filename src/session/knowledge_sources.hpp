#pragma once

#include "agent/session.hpp"
#include "config/skills.hpp"
#include "session/project_context.hpp"

namespace rein::session {

config::Skills skills_of(const ProjectContext& context);

/// Lists each skill's name and description for the system prompt. Bodies are loaded on demand.
std::string skills_prompt(std::span<const Skill> skills);

/// `session_path` is empty for a session that must leave nothing on disk.
Result<agent::Knowledge> make_knowledge(const ProjectContext& context,
                                        std::span<const Skill> skills,
                                        const std::string& session_path);

}  // namespace rein::session
