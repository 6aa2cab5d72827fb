#pragma once

#include "frontends/cli/subcommands.hpp"
#include "workspace/remote/remote_machine.hpp"

namespace rein::cli {

/// rein sandbox start, stop, save, load and list.
Result<> manage(remote::KeptMachine& machine, const Invocation& invocation, term::Output& out);

}  // namespace rein::cli
