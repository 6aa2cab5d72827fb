#pragma once

#include <stop_token>
#include <string>

#include "api/commands.hpp"
#include "base/term/console.hpp"
#include "frontends/cli/command_line.hpp"

/// What a run reads before it starts.
namespace rein::cli {

/// The prompt from the command line with its images and, if `with_stdin`, all that is piped in.
Result<command::Prompt> read_prompt(const Invocation& invocation, bool with_stdin,
                                    term::Output& err, const std::stop_token& stop);

/// Null if no file is named.
Result<json::Value> read_schema(const std::string& path);

}  // namespace rein::cli
