#pragma once

#include <functional>
#include <optional>

#include "api/session_port.hpp"
#include "base/os/linux/signals.hpp"
#include "base/secrets.hpp"
#include "base/term/raw_mode.hpp"

/// The interactive terminal interface, an ordinary client of a session's commands and events.
/// TerminalApp runs the event loop. The widgets do no I/O: they render to lines, of which finished
/// ones go to the terminal's scrollback and the rest are redrawn below.
namespace rein::terminal {

struct TerminalOptions {
  std::string history_file;  ///< If empty, no history is kept.
  /// Lists the project's other sessions, newest first.
  std::function<std::vector<Item>()> sessions;
  std::string name = "terminal";  ///< Logged beside this terminal's answers.
  bool attached = false;          ///< The session is another process's.
  std::function<Result<>()> detach;
  bool resumed = false;
  bool stored = true;
  bool bell = true;
  bool show_hooks = false;
  std::optional<Command> first_command;
};

/// Why the user has left a session.
struct TerminalExit {
  enum class Kind { exit, signal, detach, ended, resume, fork };
  Kind kind = Kind::exit;
  std::string session;  ///< The session to resume.
  event::State state;   ///< The session's state on leaving.
};

/// Runs the interface until the session has ended or is detached.
TerminalExit converse(SessionPort& session, term::RawTerminal& tty, TerminalOptions options,
                      const Secrets& secrets, os::Interrupts& interrupts);

}  // namespace rein::terminal
