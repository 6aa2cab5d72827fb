#pragma once

#include "app/assemble.hpp"
#include "app/subcommands.hpp"
#include "os/signals.hpp"

namespace rein::app {

/// Runs the terminal interface on one session after another, as /resume and /fork lead.
Result<ExitCode> run_interface(Invocation invocation, Context& context, Opened opened,
                               command::Prompt first, os::Interrupts& interrupts,
                               Terminal& terminal);

}  // namespace rein::app
