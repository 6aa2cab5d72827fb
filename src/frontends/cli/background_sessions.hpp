#pragma once

#include "base/os/linux/detach.hpp"
#include "base/os/linux/signals.hpp"
#include "frontends/cli/subcommands.hpp"
#include "session/ipc/session_directory.hpp"
#include "session/open_session.hpp"

/// Lets a session go on without its terminal, and finds the sessions of other processes.
namespace rein::cli {

/// From now on the session runs until it has been idle for `idleTimeout`.
Result<> detach(const session::Session& session, const Invocation& invocation);

/// Gives the shell its prompt back, and returns when the session has ended.
ExitCode run_in_background(const session::Session& session, const os::ShellDetacher& detacher,
                           os::Interrupts& interrupts);

/// A session that has no flags of its own, such as a fork, is resumed with those of `invocation`.
ipc::SessionDirectory directory_for(const Invocation& invocation);

/// The address that --listen names.
Result<std::string> listen_address(const Invocation& invocation);

}  // namespace rein::cli
