#pragma once

#include "frontends/terminal/ui_state.hpp"

namespace rein::terminal {

/// For completion. Each key starts with its slash.
std::vector<Item> command_items(const TerminalOptions& options,
                                const std::vector<Item>& of_extensions = {});

/// Whether `text` is a slash command, known or not. A path such as /etc/hosts starts a prompt.
bool is_command(std::string_view text);

/// Fails if there is no such command, or it is used wrongly.
Result<> run_command(UiState& ui, const command::Prompt& typed);

/// Shows the session's response to a command, or takes the command's next step.
void present(UiState& ui, const event::Response& response);

}  // namespace rein::terminal
