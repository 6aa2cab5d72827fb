#pragma once

#include <deque>

#include "api/events.hpp"
#include "base/term/key_decoder.hpp"
#include "frontends/terminal/theme.hpp"

namespace rein::terminal {

/// The notes and the panel that extensions show. No I/O.
class ExtensionUi {
 public:
  void show(const Event& event);

  [[nodiscard]] bool has_panel() const { return panel_.has_value(); }

  /// Renders the newest notes that fit in half the screen.
  [[nodiscard]] Lines notes(term::Size size) const;
  [[nodiscard]] Lines panel(term::Size size) const;

 private:
  std::deque<event::Note> notes_;
  std::optional<event::Panel> panel_;
};

/// Converts a key to the names that panels use. A paste becomes one key per character.
std::vector<command::PanelKey> panel_keys(const term::Key& key);

}  // namespace rein::terminal
