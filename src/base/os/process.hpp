#pragma once

#include <stop_token>

#include "base/os/subprocess.hpp"

/// The operating system: descriptors, files, sockets and child processes. Larger pieces that exist
/// only on Linux are in `linux/`.
namespace rein::os {

/// Runs a program in a session of its own and returns when it exits, even if a background child
/// still holds its output open. A timeout or a stop ends the whole session with SIGTERM and then
/// SIGKILL. Nothing that it starts outlives rein (see Reaper).
///
/// With `errors`, stdout goes to `sink` and stderr to `errors`. Otherwise both go to `sink`.
/// `Program::terminal` may be a socket, which then is the program's stdin. Unless `errors` is
/// given, the socket is also its stdout, and `sink` gets only stderr.
Result<Exit> run(const Program& program, const OutputSink& sink, const std::stop_token& stop,
                 const OutputSink& errors = {});

/// Runs the program and collects both streams. Stops it once either has passed `limit`.
Result<Captured> capture(const Program& program, std::size_t limit, const std::stop_token& stop);

/// Runs the program and returns its stdout. If it fails, the error quotes the end of its stderr.
Result<std::string> output_of(const Program& program, const std::stop_token& stop);

}  // namespace rein::os
