#pragma once

#include <string>
#include <vector>

#include "api/events.hpp"
#include "base/term/key_decoder.hpp"
#include "frontends/terminal/theme.hpp"

namespace rein::terminal {

/// A list with one item selected. No I/O.
class Menu {
 public:
  Menu() = default;

  /// Initially selects the item that is marked `current`.
  explicit Menu(std::vector<Item> items);

  /// Null if there are no items.
  [[nodiscard]] const Item* selected() const { return items_.empty() ? nullptr : &items_[at_]; }

  /// Returns whether the key was one that moves the selection.
  bool handle(const term::Key& key);

  [[nodiscard]] Lines render(std::size_t width, std::size_t height) const;

 private:
  std::vector<Item> items_;
  std::size_t at_ = 0;
};

/// Scores `text` as a fuzzy match for `typed`, ignoring case; lower is better. Returns nullopt
/// unless `text` contains the typed characters in order.
std::optional<std::size_t> match_penalty(std::string_view typed, std::string_view text);

}  // namespace rein::terminal
