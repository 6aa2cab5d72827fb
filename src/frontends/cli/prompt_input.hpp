#pragma once

#include <stop_token>
#include <string>

#include "api/commands.hpp"
#include "base/term/console.hpp"
#include "frontends/cli/command_line.hpp"

/// Reads a run's input before the run starts.
namespace rein::cli {

/// The prompt from the command line with its images and, if `with_stdin`, all that is piped in.
Result<command::Prompt> read_prompt(const Invocation& invocation, bool with_stdin,
                                    term::Output& err, const std::stop_token& stop);

/// Returns JSON null if `path` is empty.
Result<json::Value> read_schema(const std::string& path);

}  // namespace rein::cli
