#pragma once

#include "frontends/cli/subcommands.hpp"
#include "workspace/remote/remote_machine.hpp"

namespace rein::cli {

/// Runs `rein sandbox start`, `stop`, `save`, `load` or `list`.
Result<> manage(remote::KeptMachine& machine, const Invocation& invocation, term::Output& out);

}  // namespace rein::cli
