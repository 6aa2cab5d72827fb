#pragma once

#include "agent/builtin_commands.hpp"

/// The slash commands that look at the project, and then give the model a prompt. They change
/// nothing themselves: the model's calls pass the gate as usual.
namespace rein::agent::commands {

Result<CommandResult> init(const CommandCall& call);
Result<CommandResult> review(const CommandCall& call);
Result<CommandResult> commit(const CommandCall& call);

}  // namespace rein::agent::commands
