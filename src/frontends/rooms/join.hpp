#pragma once

#include <functional>
#include <stop_token>

#include "base/term/console.hpp"
#include "base/term/raw_mode.hpp"
#include "frontends/rooms/crypto.hpp"
#include "frontends/rooms/invitation.hpp"

/// `rein join`. Both return when the member leaves or the room ends, and fail if they are put out.
namespace rein::rooms {

struct JoinOptions {
  Invitation invitation;
  KeyPair identity;
  std::string name;

  /// Set on the session's own machine, where the panic key must not depend on a relay.
  std::function<Result<>()> panic;
};

/// Gives the owner's last words, if any.
Result<std::string> visit_in_terminal(JoinOptions pass, term::RawTerminal& tty,
                                      const std::stop_token& stop);

/// For a program: each message is a line of `out`. Each line of `input` is a message, or else what
/// a person would type. At its end, the member leaves once all that is done.
Result<> visit_in_lines(JoinOptions pass, int input, term::Output& out,
                        const std::stop_token& stop);

}  // namespace rein::rooms
