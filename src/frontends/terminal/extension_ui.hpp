#pragma once

#include <deque>

#include "api/events.hpp"
#include "base/term/key_decoder.hpp"
#include "frontends/terminal/theme.hpp"

namespace rein::terminal {

/// What extensions have put up: notes and a panel. No I/O.
class ExtensionUi {
 public:
  void show(const Event& event);

  [[nodiscard]] bool has_panel() const { return panel_.has_value(); }

  /// The newest, as far as they fit in half the screen.
  [[nodiscard]] Lines notes(term::Size size) const;
  [[nodiscard]] Lines panel(term::Size size) const;

 private:
  std::deque<event::Note> notes_;
  std::optional<event::Panel> panel_;
};

/// A key by the names that panels know. A paste is a key for each character.
std::vector<command::PanelKey> panel_keys(const term::Key& key);

}  // namespace rein::terminal
