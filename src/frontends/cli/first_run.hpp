#pragma once

#include "base/term/console.hpp"
#include "session/open_session.hpp"

namespace rein::cli {

/// Whether nothing says which model to use, and a choice could be saved.
bool needs_model_setup(const session::PreparedSession& prepared);

/// Runs the dialog of `offer_model_setup`, even if a model is set up.
Result<> set_up_model(const session::ProjectContext& context, term::Output& out,
                      const std::stop_token& stop);

/// If nothing says which model to use, lets the user choose a running server, a key or a download.
/// It tries the choice, saves it, and loads the settings again. Needs a capable terminal.
Result<> offer_model_setup(session::PreparedSession& prepared, term::Output& out,
                           const std::stop_token& stop);

}  // namespace rein::cli
