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

  /// It starts on the item that is `current`.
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

/// How well `text` fits what was typed, ignoring case: lower is better. It fits if it holds those
/// characters in that order.
std::optional<std::size_t> misfit(std::string_view typed, std::string_view text);

}  // namespace rein::terminal
