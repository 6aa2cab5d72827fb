#pragma once

#include "agent/compaction_plan.hpp"
#include "agent/guards.hpp"
#include "agent/model_client.hpp"

namespace rein::agent {

/// Keeps the history inside the model's window. Called on the session's thread.
class Compactor {
 public:
  Compactor(Journal& journal, ModelClient& model, Guards& guards, const Preamble& preamble);

  /// Compacts if the window is filling. Fails if the next request cannot fit even so.
  Result<> keep_room(const std::stop_token& stop);

  /// Announces PreCompact, and then PostCompact even on failure.
  Result<> compact(Urgency urgency, const std::stop_token& stop);

  [[nodiscard]] std::size_t tokens_used() const { return room().used(journal_.conversation()); }

  /// The limit in bytes for each tool result of a reply that has `calls` calls.
  [[nodiscard]] std::size_t output_limit(std::size_t calls) const;

  /// Fails if a request of `tokens` would not fit the window even with an empty history.
  [[nodiscard]] Result<> check_fits(std::size_t tokens) const;

 private:
  [[nodiscard]] WindowBudget room() const { return {model_.window(), preamble_tokens_}; }
  Result<> announced(Compaction plan, bool requested, const std::stop_token& stop);
  Result<> carry_out(Compaction plan, bool requested, const std::stop_token& stop);
  Result<std::string> notes_on(std::span<const MessagePtr> messages, const std::stop_token& stop);

  Journal& journal_;
  ModelClient& model_;
  Guards& guards_;
  std::size_t preamble_tokens_;
};

}  // namespace rein::agent
