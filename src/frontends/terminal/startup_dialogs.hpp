#pragma once

#include <stop_token>

#include "api/commands.hpp"
#include "base/result.hpp"

/// Questions that come before a session exists. Each takes the terminal, draws below the cursor,
/// and erases itself at its end. Each returns nullopt for Escape, and fails as `cancelled` for
/// Ctrl-C, a stop or a closed terminal.
namespace rein::terminal {

/// Returns the key of the item that the user picks.
Result<std::optional<std::string>> pick_one(std::string title, std::vector<Item> items,
                                            const std::stop_token& stop);

enum class Echo { text, dots };

/// Returns one line without the spaces around it.
Result<std::optional<std::string>> ask_for_text(std::string title, Echo echo,
                                                const std::stop_token& stop);

}  // namespace rein::terminal
