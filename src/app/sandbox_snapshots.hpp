#pragma once

#include "app/subcommands.hpp"
#include "remote/machine.hpp"

namespace rein::app {

/// rein sandbox start, stop, save, load and list.
Result<> manage(remote::KeptMachine& machine, const Invocation& invocation, term::Output& out);

}  // namespace rein::app
