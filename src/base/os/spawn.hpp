#pragma once

#include <sys/types.h>

#include <span>

#include "base/program.hpp"
#include "base/result.hpp"

namespace rein::os {

/// Starts a program in a session of its own, with default signals, and with `fds` as its only
/// descriptors, from 0 on. `marker` joins its environment unless it is empty. The reaper watches
/// it, unless it `outlives` rein.
Result<pid_t> spawn(const Program& program, std::span<const int> fds, const std::string& marker);

/// Waits, and gives the code that a shell would report.
int wait_for(pid_t child);

}  // namespace rein::os
