#pragma once

#include "agent/model_binding.hpp"
#include "agent/turn_history.hpp"

namespace rein::agent {

/// The parts of a session that a slash command may use. A command that runs at once is called on
/// its sender's thread, so it must use only what is thread-safe. All others run on the session's.
struct CommandContext {
  SessionPort& session;
  Journal& journal;
  ModelBinding& binding;
  Gate& gate;
  Guards& guards;
  TurnHistory& turns;
  Plugin& plugins;
  const Knowledge& knowledge;
  CommandSetup setup;
  std::function<Result<>(const std::stop_token&)> prepare_model;
  std::function<Result<>(const std::stop_token&)> prepare_workspace;
  std::function<void(const std::stop_token&)> compact;
  std::function<Result<>()> clear;
};

/// One use of a command.
struct CommandCall {
  const CommandContext& context;
  std::string arguments;
  std::stop_token stop;
};

struct BuiltinCommand {
  CommandInfo info;
  Result<CommandResult> (*run)(const CommandCall&);
  /// When it runs if its optional arguments are left out, where that differs from `info.when`.
  std::optional<Timing> when_alone;
};

/// The one table of rein's own slash commands, in the order of `/help`.
std::span<const BuiltinCommand> builtin_commands();

/// Takes a call that no model has made through the gate, and leaves the history alone.
Result<CommandResult> call_tool(const CommandContext& context, const ToolCall& call,
                                const std::stop_token& stop);

}  // namespace rein::agent
