#pragma once

#include <string>
#include <vector>

#include "api/interceptor.hpp"
#include "session/shared_services.hpp"
#include "workspace/sandbox/options.hpp"

namespace rein::session {

/// The paths of rein's settings and state, and of its hooks' and tools' code. Links are not
/// resolved.
std::vector<std::string> own_files(const ProjectContext& context);

/// The file from which commands take the variables that Claude Code's SessionStart hooks set.
std::string claude_env_file(const std::string& scratch);

/// Makes a session's guards, in the order in which they run. They borrow the project's
/// context and `workspace`.
Interceptors make_interceptors(const SharedServices& services, Workspace& workspace,
                               const sandbox::SandboxOptions& sandbox, bool can_undo);

}  // namespace rein::session
