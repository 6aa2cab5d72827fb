#pragma once

#include <span>
#include <string>
#include <vector>

#include "session/shared_services.hpp"
#include "workspace/sandbox/layout.hpp"

/// Joins the user's and the project's instructions, skills and subagents to a session.
namespace rein::session {

/// Makes a reader that keeps credentials, env files and what the rules hide from the model. It
/// borrows `context`, and is for one thread.
config::SetupReader setup_reader(const ProjectContext& context);

/// Finds rein's own named subagents, and then Claude Code's.
config::FileReport load_named_agents(const ProjectContext& context,
                                     std::vector<config::NamedAgent>& into);

/// Returns the function that finds the instructions for the files of a call. It borrows `services`.
decltype(agent::Knowledge::instructions_for) folder_instructions(const SharedServices& services);

/// Lets the sandbox read and run the files of the skills, wherever they are.
void show_skill_folders(sandbox::LayoutRequest& paths, std::span<const Skill> skills);

/// Returns the rules that let the model read those files without a question.
std::vector<config::Rule> skill_folder_rules(std::span<const Skill> skills, const std::string& cwd);

}  // namespace rein::session
