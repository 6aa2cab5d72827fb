#pragma once

#include <functional>
#include <optional>

#include "api/session_port.hpp"
#include "base/os/linux/signals.hpp"
#include "base/secrets.hpp"
#include "base/term/raw_mode.hpp"

/// The terminal interface: one more client of a session's commands and events.
namespace rein::terminal {

struct TerminalOptions {
  std::string history_file;                     ///< Empty keeps none.
  std::function<std::vector<Item>()> sessions;  ///< This project's others, newest first.
  std::string name = "terminal";                ///< In the log, beside its answers.
  bool attached = false;                        ///< The session is another process's.
  std::function<Result<>()> detach;
  bool resumed = false;
  bool stored = true;
  bool bell = true;
  bool show_hooks = false;
  std::optional<Command> first_command;
};

/// Why the person has left a session.
struct TerminalExit {
  enum class Kind { exit, signal, detach, ended, resume, fork };
  Kind kind = Kind::exit;
  std::string session;  ///< The one to resume.
  event::State state;   ///< As it was left.
};

/// Returns once the session has ended, or is to go on alone.
TerminalExit converse(SessionPort& session, term::RawTerminal& tty, TerminalOptions options,
                      const Secrets& secrets, os::Interrupts& interrupts);

}  // namespace rein::terminal
