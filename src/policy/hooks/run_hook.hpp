#pragma once

#include <stop_token>

#include "base/program.hpp"
#include "base/result.hpp"

namespace rein::hooks {

/// Runs a hook's program on the host, and captures stdout and stderr separately. A program that
/// prints more than the limit for a reply is ended.
Result<Captured> capture(const Program& program, const std::stop_token& stop);

/// The start of what a hook wrote to stderr, on one line.
std::string shown_errors(const Captured& ran);

}  // namespace rein::hooks
