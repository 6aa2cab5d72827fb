#pragma once

#include <string>

#include "api/workspace.hpp"
#include "config/sandbox_settings.hpp"

namespace rein::session {

/// Describes the date, the operating system and the state of git, for the system prompt. In a
/// repository it runs `git status` in the sandbox, and waits half a second for that at most.
std::string environment_facts(Workspace& workspace, const config::SandboxSettings& sandbox);

}  // namespace rein::session
