#pragma once

#include <functional>
#include <span>
#include <string>

#include "frontends/terminal/menu.hpp"

/// Completion of slash commands and file names. No I/O.
namespace rein::terminal {

struct Completion {
  std::size_t replaces = 0;  ///< How many bytes before the cursor the chosen item's key replaces.
  bool is_command = false;
  Menu menu;
};

/// Completes a `/command` at the very start, or an `@file` anywhere. Calls `files` only for the
/// latter.
Completion complete(std::string_view before_cursor, std::span<const Item> commands,
                    const std::function<std::span<const std::string>()>& files);

/// The paths that `text` names with `@`.
std::vector<std::string> mentions_in(std::string_view text);

}  // namespace rein::terminal
