#pragma once

#include <optional>
#include <string>

#include "api/tool.hpp"
#include "tools/shell_report.hpp"

/// Helpers shared by the tools that run programs.
namespace rein::tools {

constexpr Duration default_timeout = std::chrono::minutes(2);
constexpr std::string_view no_output_note = "[it succeeded, with no output]";

/// Makes a program that cannot wait for the user: no terminal, no input, no editor and no pager.
Program unattended(std::vector<std::string> argv, std::optional<Duration> timeout);

/// Runs the call's approved command to completion, streaming its output and bounding the result.
/// If the program was adapted by a `report`, that is taken out of the output.
Result<ToolOutput> run_command(const Program& program, const ToolContext& context,
                               ShellReport* report = nullptr);

/// Adds the status and exit note of a finished command to `result`, which holds its bounded output.
ToolOutput command_result(const std::string& command, Duration timeout, const Exit& exit,
                          ToolOutput result);

/// Tells the model if the sandbox seems to be why a command failed.
void add_sandbox_note(ToolOutput& result, Workspace& workspace);

}  // namespace rein::tools
