#pragma once

#include <string>
#include <vector>

#include "api/interceptor.hpp"
#include "session/project_context.hpp"

namespace rein::session {

/// The paths of rein's settings and state, and of its hooks' and tools' code. Links are not
/// resolved.
std::vector<std::string> own_files(const ProjectContext& context);

/// The file from which commands take the variables that Claude Code's SessionStart hooks set.
std::string claude_env_file(const std::string& scratch);

/// Makes a session's guards, in the order in which they run. They borrow `context` and `workspace`.
/// `writable` lists every path that the sandbox allows writing to.
Result<Interceptors> make_interceptors(const ProjectContext& context, Workspace& workspace,
                                       const std::vector<std::string>& added_folders,
                                       const std::vector<std::string>& writable,
                                       const std::string& transcript_path);

}  // namespace rein::session
