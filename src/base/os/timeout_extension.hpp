#pragma once

#include <functional>
#include <stop_token>

#include "base/program.hpp"
#include "base/result.hpp"

namespace rein::os {

/// Called when a program's time is up. It returns how much longer the program may run, if at all.
using TimeoutExtension = std::function<Duration()>;

/// Like `run`, with a timeout that `extend` can prolong any number of times.
Result<Exit> run_with_extension(const Program& program, const TimeoutExtension& extend,
                                const OutputSink& sink, const std::stop_token& stop,
                                const OutputSink& errors = {});

}  // namespace rein::os
