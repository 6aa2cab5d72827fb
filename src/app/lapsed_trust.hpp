#pragma once

#include "app/context.hpp"
#include "term/console.hpp"

/// A project's hooks and extensions stop when one of their trusted files changes. Working on
/// without them would let through what they forbid.
namespace rein::app {

/// Fails, and says what has changed, if that has happened.
Result<> require_guards(const Context& context);

/// Shows what has changed and asks, if someone is at the terminal. Returns whether that has renewed
/// any trust, after which the settings must be loaded again.
Result<bool> offer_to_renew_trust(const Context& context, term::Output& err);

}  // namespace rein::app
