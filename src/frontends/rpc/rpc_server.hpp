#pragma once

#include <stop_token>

#include "api/session_port.hpp"
#include "base/term/console.hpp"

namespace rein::rpc {

/// Carries commands from `input` and events to `out`, as docs/rpc.md has it, until the session has
/// ended. At the end of input the work that was sent is finished; a stop cancels it.
void serve(SessionPort& session, int input, term::Output& out, const std::stop_token& stop);

}  // namespace rein::rpc
