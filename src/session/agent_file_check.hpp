#pragma once

#include "api/interceptor.hpp"
#include "session/project_context.hpp"

namespace rein::session {

/// Makes a guard that warns the user and the model when a call has left an agent file invalid,
/// which would otherwise show only at the next start. It borrows `context`.
std::unique_ptr<Interceptor> make_agent_file_check(const ProjectContext& context);

}  // namespace rein::session
