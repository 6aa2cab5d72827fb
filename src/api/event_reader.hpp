#pragma once

#include "api/events.hpp"

/// Reads events from frames, for event logs and for clients of another process's session. A missing
/// field reads as empty.
namespace rein {

/// Returns nothing for an event that this version does not know.
std::optional<Numbered> from_frame(json::View frame);

event::State state_in(json::View frame);
event::Ask ask_in(json::View frame);
Usage usage_in(json::View frame);

/// Front ends show a reply by its deltas, so this makes up those that a late client missed.
class MissedText {
 public:
  /// Call it for each event. Returns the delta to show before that event, if any.
  std::optional<event::TextDelta> before(const Numbered& next);

 private:
  std::string seen_;
};

}  // namespace rein
