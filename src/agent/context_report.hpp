#pragma once

#include "agent/compaction_plan.hpp"
#include "api/slash_command.hpp"

namespace rein::agent {

/// Says what fills the context window, for `/context`. `instructions` has the name (`label`) and
/// the text (`detail`) of each file in the system prompt. No I/O.
CommandResult report_context(const Preamble& preamble, std::span<const Item> instructions,
                             const Conversation& conversation, std::size_t window);

}  // namespace rein::agent
