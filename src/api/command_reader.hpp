#pragma once

#include "api/commands.hpp"

/// Commands in their public form, which docs/rpc.md gives.
namespace rein {

bool names_command(std::string_view type);

/// A frame's `id`, as events repeat it.
std::string command_id(json::View frame);

/// The reverse of `command_from`, but for the `id`. Nothing for what only this process can do.
std::optional<json::Object> to_frame(const Command& command);

/// `by` is the sender's name. `token` comes back with the event that completes the command.
Result<Command> command_from(json::View frame, const std::string& by, const std::string& token);

}  // namespace rein
