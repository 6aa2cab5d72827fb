#pragma once

#include <functional>
#include <stop_token>

#include "base/term/console.hpp"
#include "base/term/raw_mode.hpp"
#include "frontends/rooms/crypto.hpp"
#include "frontends/rooms/invitation.hpp"

/// The two front ends of `rein join`. Both return when the member leaves or the room closes, and
/// fail if the member is removed.
namespace rein::rooms {

struct JoinOptions {
  Invitation invitation;
  KeyPair identity;
  std::string name;

  /// Set only on the session's own machine, where the panic key must work without the relay.
  std::function<Result<>()> panic;
};

/// Runs the interactive client. Returns the owner's closing message, if any.
Result<std::string> join_in_terminal(JoinOptions pass, term::RawTerminal& tty,
                                     const std::stop_token& stop);

/// Runs the client for scripts. Writes each message as a line to `out`. Each line of `input` is a
/// JSON message, or else text as a user would type it. At the end of `input`, leaves once all
/// requests are done.
Result<> join_in_line_mode(JoinOptions pass, int input, term::Output& out,
                           const std::stop_token& stop);

}  // namespace rein::rooms
