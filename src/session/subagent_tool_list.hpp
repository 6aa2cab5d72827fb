#pragma once

#include "agent/session.hpp"
#include "config/subagent_files.hpp"

namespace rein::session {

/// Whether a subagent's `tools` and `disallowedTools` leave it the tool of that name.
bool has_tool(const config::NamedAgent& agent, std::string_view name);

/// Takes the other tools from a subagent, and holds it to the patterns in its list, as in
/// `Bash(git diff:*)`. That grants nothing: its parent's guards still judge each call.
void limit_tools(agent::SessionSetup& setup, const config::NamedAgent& agent);

}  // namespace rein::session
