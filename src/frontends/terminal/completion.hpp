#pragma once

#include <functional>
#include <span>
#include <string>

#include "frontends/terminal/menu.hpp"

/// What could follow the text before the cursor. No I/O.
namespace rein::terminal {

struct Completion {
  std::size_t replaces = 0;  ///< So many bytes before the cursor give way to an item's key.
  bool is_command = false;
  Menu menu;
};

/// A `/command` at the very start, or an `@file` anywhere. `files` is called only for the latter.
Completion complete(std::string_view before_cursor, std::span<const Item> commands,
                    const std::function<std::span<const std::string>()>& files);

/// The paths that `text` names with `@`.
std::vector<std::string> mentions_in(std::string_view text);

}  // namespace rein::terminal
