#pragma once

#include <deque>

#include "protocol/events.hpp"
#include "term/keys.hpp"
#include "tui/looks.hpp"

namespace rein::tui {

/// What extensions have put up: notes, a panel, slash commands. No I/O.
class Board {
 public:
  void show(const Event& event);

  [[nodiscard]] const std::vector<Item>& commands() const { return commands_; }
  [[nodiscard]] bool has_panel() const { return panel_.has_value(); }

  /// The newest, as far as they fit in half the screen.
  [[nodiscard]] Lines notes(term::Size size) const;
  [[nodiscard]] Lines panel(term::Size size) const;

 private:
  std::deque<event::Note> notes_;
  std::optional<event::Panel> panel_;
  std::vector<Item> commands_;
};

/// A key by the names that panels know. A paste is a key for each character.
std::vector<command::PanelKey> panel_keys(const term::Key& key);

}  // namespace rein::tui
