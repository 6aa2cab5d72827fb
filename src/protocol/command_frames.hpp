#pragma once

#include "protocol/commands.hpp"

/// Commands in their public form, which docs/rpc.md gives.
namespace rein {

bool names_command(std::string_view type);

/// `by` is the sender's name. `token` comes back with the event that completes the command.
Result<Command> command_from(json::View frame, const std::string& by, const std::string& token);

}  // namespace rein
