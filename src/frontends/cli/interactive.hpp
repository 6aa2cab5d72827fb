#pragma once

#include "base/os/linux/detach.hpp"
#include "base/os/linux/signals.hpp"
#include "frontends/cli/subcommands.hpp"
#include "session/open_session.hpp"

namespace rein::cli {

/// Runs the terminal interface, and switches sessions on /resume and /fork.
Result<ExitCode> run_interface(const Invocation& invocation, session::PreparedSession prepared,
                               std::optional<Command> first, os::Interrupts& interrupts,
                               const os::ShellDetacher& detacher, StandardStreams& terminal);

/// Lets the user pick one of the folder's sessions, and returns its id. Leaves no thread running.
Result<std::string> pick_session(const Invocation& invocation);

/// Returns the path of this folder's prompt history.
std::string history_file(const session::ProjectContext& context);

}  // namespace rein::cli
