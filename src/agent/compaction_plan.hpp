#pragma once

#include <string>

#include "api/conversation.hpp"
#include "api/provider.hpp"

/// Decides when a history must shrink, and what to remove. No I/O.
namespace rein::agent {

/// A context window and how much of it is used, in tokens.
struct WindowBudget {
  std::size_t window = 0;
  std::size_t preamble = 0;  ///< Estimated.

  /// The largest request that leaves room for the reply.
  [[nodiscard]] std::size_t limit() const;

  [[nodiscard]] std::size_t for_history() const;

  /// The server's last count, plus a cautious estimate of what came after it.
  [[nodiscard]] std::size_t used(const Conversation& conversation) const;
};

std::size_t estimate_tokens(const Preamble& preamble);

enum class Urgency {
  filling,    ///< Remove just enough to avoid compacting again soon.
  overflow,   ///< The estimates were wrong: remove at least half.
  requested,  ///< Summarise, even if there is room.
};

/// Removes old tool output first. If that is not enough, drops all but the recent turns, never
/// separating a call from its result; the caller writes their summary. An empty plan means that
/// nothing can be removed.
Compaction plan_compaction(const Conversation& conversation, const WindowBudget& room,
                           Urgency urgency);

/// Messages as plain text of at most about `limit` bytes, for a model to summarise.
std::string transcribe(std::span<const MessagePtr> messages, std::size_t limit);

/// The message that replaces the dropped ones: the task in the user's own words, `notes`, and
/// the skills and instructions that were among them.
std::string summary_message(const Conversation& conversation, const Compaction& plan,
                            std::string_view notes, const WindowBudget& room);

}  // namespace rein::agent
