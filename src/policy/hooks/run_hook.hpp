#pragma once

#include <stop_token>

#include "base/program.hpp"
#include "base/result.hpp"

namespace rein::hooks {

/// Runs a hook's program on the host, and keeps its two streams apart. One that prints more than a
/// reply may hold is ended.
Result<Captured> capture(const Program& program, const std::stop_token& stop);

/// The start of what a hook wrote to stderr, on one line.
std::string shown_errors(const Captured& ran);

}  // namespace rein::hooks
