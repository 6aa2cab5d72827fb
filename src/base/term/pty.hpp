#pragma once

#include <functional>

#include "base/program.hpp"
#include "base/result.hpp"

namespace rein::term {

/// Calls `run` with a new pseudo-terminal, and relays between it and this process's terminal until
/// `run` returns. The program never gets the user's real terminal, so it cannot read or inject
/// input there afterwards. `copy` receives the program's output, on another thread.
Result<Exit> on_own_terminal(const std::function<Result<Exit>(int terminal)>& run,
                             const OutputSink& copy = {});

}  // namespace rein::term
