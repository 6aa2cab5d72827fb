#pragma once

#include "agent/model_binding.hpp"
#include "agent/turn_history.hpp"
#include "api/background_jobs.hpp"

namespace rein::agent {

/// The parts of a session that a slash command may use. A command that runs at once is called on
/// its sender's thread, so it must use only what is thread-safe. All others run on the session's
/// thread.
struct CommandContext {
  SessionPort& session;
  Journal& journal;
  ModelBinding& binding;
  Gate& gate;
  Guards& guards;
  TurnHistory& turns;
  Workspace& workspace;
  Plugin& plugins;
  const Knowledge& knowledge;
  CommandSetup setup;
  std::function<Result<>(const std::stop_token&)> prepare_model;
  std::function<Result<>(const std::stop_token&)> prepare_workspace;
  std::function<void(const std::stop_token&)> compact;
  std::function<Result<>()> clear;
  std::function<Result<CommandResult>(bool grant, const std::stop_token&)> trust;
  BackgroundJobs* jobs = nullptr;
};

/// One invocation of a command.
struct CommandCall {
  const CommandContext& context;
  std::string arguments;
  std::stop_token stop;
};

struct BuiltinCommand {
  CommandInfo info;
  Result<CommandResult> (*run)(const CommandCall&);
  /// The timing without arguments, if that differs from `info.when`.
  std::optional<Timing> when_alone;
  /// A template, a skill or a plug-in's command of the same name replaces this command.
  bool replaceable = false;
};

/// The table of built-in slash commands, in the order of `/help`.
std::span<const BuiltinCommand> builtin_commands();

/// Whether a name, in lower case, is that of a command which the user's own cannot replace.
bool is_reserved_command(std::string_view name);

/// Runs a tool call that the model did not make through the gate, without adding to the history.
Result<CommandResult> call_tool(const CommandContext& context, const ToolCall& call,
                                const std::stop_token& stop);

}  // namespace rein::agent
