#pragma once

#include <string>
#include <vector>

#include "api/interceptor.hpp"
#include "session/project_context.hpp"

namespace rein::session {

/// rein's settings and state, and the scripts and modules of its hooks and tools. Not resolved.
std::vector<std::string> own_files(const ProjectContext& context);

/// The file from which commands take the variables that Claude Code's SessionStart hooks set.
std::string claude_env_file(const std::string& scratch);

/// A session's guards, in the order in which they are asked. They borrow `context` and `workspace`.
/// `writable` is all that the sandbox lets be written.
Result<Interceptors> make_interceptors(const ProjectContext& context, Workspace& workspace,
                                       const std::vector<std::string>& added_folders,
                                       const std::vector<std::string>& writable,
                                       const std::string& transcript_path);

}  // namespace rein::session
