#pragma once

#include <stop_token>

#include "base/program.hpp"
#include "base/result.hpp"

namespace rein::os {

/// Between TERM and KILL.
constexpr Duration grace_after_timeout = std::chrono::seconds(1);
constexpr Duration grace_after_stop = std::chrono::milliseconds(40);

/// Runs a program in a session of its own and returns when it exits, although a background child
/// may still hold its output open. A timeout or a stop ends the whole session: TERM, then KILL.
/// Nothing that it starts outlives rein (see Reaper). With `errors`, stderr goes there and not to
/// `sink`.
Result<Exit> run(const Program& program, const OutputSink& sink, const std::stop_token& stop,
                 const OutputSink& errors = {});

/// Stops the program once either stream has passed `limit`.
Result<Captured> capture(const Program& program, std::size_t limit, const std::stop_token& stop);

/// Its stdout. If it fails, the error quotes the end of its stderr.
Result<std::string> output_of(const Program& program, const std::stop_token& stop);

}  // namespace rein::os
