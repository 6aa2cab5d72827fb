#pragma once

#include "api/user_prompter.hpp"
#include "session/project_context.hpp"

namespace rein::session {

/// If a change to the project's trusted files has stopped or removed guards, shows it and asks the
/// user to trust it. Fails unless they do. Returns whether the settings must be read again.
Result<bool> renew_trust(const ProjectContext& context, UserPrompter& user,
                         const std::stop_token& stop);

/// The error for working on after `changes` that the user has not trusted.
std::unexpected<Error> lapse_refusal(const ProjectContext& context, const std::string& changes);

}  // namespace rein::session
