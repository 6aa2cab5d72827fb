#pragma once

#include <optional>
#include <string>

#include "api/tool.hpp"

/// What the tools that run programs share.
namespace rein::tools {

/// A program that cannot stop to ask: no terminal, no input, no editor and no pager.
Program unattended(std::vector<std::string> argv, std::optional<Duration> timeout);

/// Runs the call's approved command to its end, with live and bounded output.
Result<ToolOutput> run_command(const Program& program, const ToolContext& context);

/// The result of a command that has ended, from its bounded output.
ToolOutput command_result(const std::string& command, Duration timeout, const Exit& exit,
                          ToolOutput result);

/// Tells the model if the sandbox seems to be why a command failed.
void add_sandbox_note(ToolOutput& result, Workspace& workspace);

}  // namespace rein::tools
