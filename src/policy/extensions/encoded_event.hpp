#pragma once

#include <array>
#include <optional>

#include "api/events.hpp"
#include "policy/extensions/message_queue.hpp"

namespace rein::extensions {

/// Whether any extension may hear it. The others need the capability `control`.
bool is_lifecycle_event(std::string_view name);

/// An event as extensions get it. Each form is encoded once, and only if someone wants it.
class EncodedEvent {
 public:
  /// It borrows the first two. `sequence` is the host's own count.
  EncodedEvent(const SessionInfo& session, const Numbered& numbered, std::uint64_t sequence)
      : session_(session), numbered_(numbered), sequence_(sequence) {}

  [[nodiscard]] std::string_view name() const { return name_of(numbered_.event); }

  /// With `control` it has rein's shapes, and the session's own number too; else zot's shapes.
  const QueuedMessage& queued(bool control);

 private:
  const SessionInfo& session_;
  const Numbered& numbered_;
  std::uint64_t sequence_;
  std::array<std::optional<QueuedMessage>, 2> forms_;
};

}  // namespace rein::extensions
