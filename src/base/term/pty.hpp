#pragma once

#include <functional>

#include "base/program.hpp"
#include "base/result.hpp"

namespace rein::term {

/// Calls `run` with a new pseudo-terminal, which is joined to this process's own meanwhile. The
/// program on it never holds the user's real one, and so cannot read or type there after it ends.
/// `copy` gets what it shows, on another thread.
Result<Exit> on_own_terminal(const std::function<Result<Exit>(int terminal)>& run,
                             const OutputSink& copy = {});

}  // namespace rein::term
