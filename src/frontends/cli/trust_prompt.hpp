#pragma once

#include "base/term/console.hpp"
#include "session/project_context.hpp"

namespace rein::cli {

/// Shows which trusted files have changed and asks about them, if someone is at the terminal.
/// Returns whether any trust was renewed, in which case the settings must be loaded again.
Result<bool> offer_to_renew_trust(const session::ProjectContext& context, term::Output& err);

}  // namespace rein::cli
