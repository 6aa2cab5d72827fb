#pragma once

#include <stop_token>

#include "api/session_port.hpp"
#include "base/term/console.hpp"

/// `rein rpc`, which exposes one session's commands and events as JSON lines on stdin and stdout.
namespace rein::rpc {

/// Reads commands from `input` and writes events to `out`, as docs/rpc.md describes, until the
/// session ends. At the end of input, work already sent is finished. A stop cancels it.
void serve(SessionPort& session, int input, term::Output& out, const std::stop_token& stop);

}  // namespace rein::rpc
