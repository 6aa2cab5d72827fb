#pragma once

#include <string>

#include "api/conversation.hpp"
#include "api/provider.hpp"

/// When a history must shrink, and what goes. No I/O.
namespace rein::agent {

/// A window, and how much of it is taken. Tokens.
struct WindowBudget {
  std::size_t window = 0;
  std::size_t preamble = 0;  ///< Estimated.

  /// What a request may take, leaving room for its reply.
  [[nodiscard]] std::size_t limit() const;

  [[nodiscard]] std::size_t for_history() const;

  /// The server's last count, plus a cautious estimate of what came after it.
  [[nodiscard]] std::size_t used(const Conversation& conversation) const;
};

std::size_t estimate_tokens(const Preamble& preamble);

enum class Urgency {
  filling,    ///< Remove as little as gives lasting room.
  overflow,   ///< The estimates were wrong: remove at least half.
  requested,  ///< Summarise, even if there is room.
};

/// Old tool output goes first. If that is not enough, all but the recent turns are dropped, never
/// parting a call from its result; the summary for them is left to the caller. A plan with nothing
/// in it means that nothing can go.
Compaction plan_compaction(const Conversation& conversation, const WindowBudget& room,
                           Urgency urgency);

/// Messages as plain text of at most about `limit` bytes, for a model to summarise.
std::string transcribe(std::span<const MessagePtr> messages, std::size_t limit);

/// The message that replaces the dropped ones: the task in the user's own words, then `notes`.
std::string summary_message(const Conversation& conversation, std::size_t dropped,
                            std::string_view notes, const WindowBudget& room);

}  // namespace rein::agent
