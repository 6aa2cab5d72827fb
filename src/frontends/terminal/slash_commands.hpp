#pragma once

#include "frontends/terminal/ui_state.hpp"

/// The terminal's side of slash commands. It serves only those that act on its own process, and
/// for all others it sends the line to the session and draws the result.
namespace rein::terminal {

/// Asks the session for its commands, and offers them for completion.
void refresh_commands(UiState& ui);

/// Fails if there is no such command, or if it is used wrongly.
Result<> run_command(UiState& ui, command::Slash typed);

void present(UiState& ui, const event::Response& response);

/// What `/help` adds to the session's list: the terminal's own commands, and its keys.
void show_terminal_help(UiState& ui);

}  // namespace rein::terminal
