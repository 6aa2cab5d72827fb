#pragma once

#include <optional>
#include <vector>

#include "api/checkpoints.hpp"
#include "api/commands.hpp"
#include "api/session_store.hpp"

/// A session's entries as a tree of turns. A turn is a prompt and all that followed from it. No
/// I/O.
namespace rein::agent {

/// The prompt that began the last turn on the path to `id`, or nullopt if a clear came after it.
std::optional<std::uint64_t> last_prompt(const Tree& tree, std::uint64_t id);

/// The last entry of the turn that `prompt` began.
std::uint64_t end_of_turn(const Tree& tree, std::uint64_t prompt);

/// The file changes that lead from one entry to another: back to their common ancestor, and then
/// forward.
struct TurnPath {
  std::vector<Checkpoints::TurnChanges> steps;
  bool has_gap = false;  ///< Some turn may have changed files, and has no checkpoint.
};

TurnPath route(const Tree& tree, std::uint64_t from, std::uint64_t to);

/// Every turn, with each branch indented. An item's key is its prompt's id.
std::vector<Item> outline(const Tree& tree);

}  // namespace rein::agent
