#pragma once

#include <memory>

#include "frontends/terminal/composer.hpp"
#include "frontends/terminal/dialog.hpp"
#include "frontends/terminal/extension_ui.hpp"
#include "frontends/terminal/status_line.hpp"
#include "frontends/terminal/terminal.hpp"
#include "frontends/terminal/terminal_screen.hpp"
#include "frontends/terminal/transcript.hpp"

namespace rein::terminal {

/// The state of the interface, on which its keys and commands act.
struct UiState {
  SessionPort& session;
  const TerminalOptions& options;
  TerminalScreen& screen;
  Transcript transcript;
  Composer composer;
  StatusLine status_line;
  ExtensionUi board;
  std::unique_ptr<Dialog> picker;
  std::optional<TerminalExit> departure;
  std::vector<CommandInfo> commands;  ///< The session's commands, and then the terminal's own.

  /// Sends a command, and shows the error if the session refuses it.
  void send(Command command) {
    if (const auto sent = session.send(std::move(command)); !sent) show_error(sent.error());
  }
  void say(std::string text) { transcript.add(NoticeBlock{std::move(text)}); }
  void show_error(const Error& error) { transcript.add(NoticeBlock{error.text(), look::warning}); }
};

}  // namespace rein::terminal
