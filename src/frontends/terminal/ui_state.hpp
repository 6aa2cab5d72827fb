#pragma once

#include <memory>

#include "frontends/terminal/composer.hpp"
#include "frontends/terminal/dialog.hpp"
#include "frontends/terminal/extension_ui.hpp"
#include "frontends/terminal/status_line.hpp"
#include "frontends/terminal/terminal.hpp"
#include "frontends/terminal/transcript.hpp"

namespace rein::terminal {

/// What the interface holds, and what its keys and commands act on.
struct UiState {
  SessionPort& session;
  const TerminalOptions& options;
  Transcript transcript;
  Composer composer;
  StatusLine status_line;
  ExtensionUi board;
  std::unique_ptr<Dialog> picker;
  std::optional<TerminalExit> departure;
  std::vector<CommandInfo> commands;  ///< The session's, and then the terminal's own.

  /// A refusal is shown.
  void send(Command command) {
    if (const auto sent = session.send(std::move(command)); !sent) complain(sent.error());
  }
  void say(std::string text) { transcript.add(NoticeBlock{std::move(text)}); }
  void complain(const Error& error) { transcript.add(NoticeBlock{error.text(), look::warning}); }
};

}  // namespace rein::terminal
