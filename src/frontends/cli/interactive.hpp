#pragma once

#include "base/os/linux/detach.hpp"
#include "base/os/linux/signals.hpp"
#include "frontends/cli/subcommands.hpp"
#include "session/open_session.hpp"

namespace rein::cli {

/// Runs the terminal interface on one session after another, as /resume and /fork lead.
Result<ExitCode> run_interface(const Invocation& invocation, session::PreparedSession prepared,
                               std::optional<Command> first, os::Interrupts& interrupts,
                               const os::ShellDetacher& detacher, StandardStreams& terminal);

/// Of the prompts that were typed in this folder.
std::string history_file(const session::ProjectContext& context);

}  // namespace rein::cli
