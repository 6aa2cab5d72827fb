#pragma once

#include "agent/session.hpp"
#include "app/context.hpp"
#include "config/skills.hpp"
#include "protocol/own_command.hpp"

namespace rein::app {

config::Skills skills_of(const Context& context);

/// The prompt templates and the skills. What is wrong with a template joins `notices`.
std::vector<OwnCommand> own_commands(const Context& context, std::vector<event::Notice>& notices);

/// For the system prompt: each skill's name and description, and no more until it is loaded.
std::string skills_prompt(std::span<const Skill> skills);

/// `session_path` is empty for a session that must leave nothing on disk.
Result<agent::Knowledge> make_knowledge(const Context& context, std::span<const Skill> skills,
                                        const std::string& session_path);

}  // namespace rein::app
