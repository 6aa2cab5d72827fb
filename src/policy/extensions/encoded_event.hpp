#pragma once

#include <array>
#include <optional>

#include "api/events.hpp"
#include "policy/extensions/message_queue.hpp"

namespace rein::extensions {

/// Whether every extension may subscribe to the event. Other events need the capability `control`.
bool is_lifecycle_event(std::string_view name);

/// An event in the forms that extensions receive. Each form is encoded on first use.
class EncodedEvent {
 public:
  /// Borrows `session` and `numbered`. `sequence` is the extension host's own event count.
  EncodedEvent(const SessionInfo& session, const Numbered& numbered, std::uint64_t sequence)
      : session_(session), numbered_(numbered), sequence_(sequence) {}

  [[nodiscard]] std::string_view name() const { return name_of(numbered_.event); }

  /// With `control`, the frame is in rein's format and has the session's sequence number. Otherwise
  /// it is in zot's format.
  const QueuedMessage& queued(bool control);

 private:
  const SessionInfo& session_;
  const Numbered& numbered_;
  std::uint64_t sequence_;
  std::array<std::optional<QueuedMessage>, 2> forms_;
};

}  // namespace rein::extensions
