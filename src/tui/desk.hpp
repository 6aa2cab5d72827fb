#pragma once

#include <memory>

#include "tui/board.hpp"
#include "tui/composer.hpp"
#include "tui/dialog.hpp"
#include "tui/status.hpp"
#include "tui/transcript.hpp"
#include "tui/tui.hpp"

namespace rein::tui {

/// What the interface holds, and what its keys and commands act on.
struct Desk {
  SessionPort& session;
  const Options& options;
  Transcript transcript;
  Composer composer;
  Gauges gauges;
  Board board;
  std::unique_ptr<Dialog> picker;
  std::optional<Departure> departure;

  /// A refusal is shown.
  void send(Command command) {
    if (const auto sent = session.send(std::move(command)); !sent) complain(sent.error());
  }
  void say(std::string text) { transcript.add(Remark{std::move(text)}); }
  void complain(const Error& error) { transcript.add(Remark{error.text(), look::warning}); }
};

}  // namespace rein::tui
