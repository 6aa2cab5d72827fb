#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/message.hpp"

/// Skills and a folder's instructions reach the model in the history, and must outlast compaction.
/// Each is known by its first line, so the history alone says which ones the model has, also after
/// a resume or an undo. No I/O.
namespace rein::agent {

/// Makes the note that gives the model a file of instructions, cut to about `limit` bytes.
UserMessage instructions_note(std::string_view path, std::string_view text, std::size_t limit);
bool is_instructions_note(const Message& message);

/// Returns the skills and the files of instructions in a message.
std::vector<std::string_view> standing_in(const Message& message);

/// Whether `history` holds a text with the same first line as `text`.
bool holds_standing(const History& history, std::string_view text);

/// Appends those of `before` that `after` lacks to a summary. The newest are the first to get a
/// share of the `room`, which is in bytes.
std::string with_standing(std::string_view summary, const History& before, const History& after,
                          std::size_t room);

/// Returns a summary as it was before `with_standing`.
std::string_view without_standing(std::string_view summary);

}  // namespace rein::agent
