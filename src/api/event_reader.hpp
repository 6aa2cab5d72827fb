#pragma once

#include "api/events.hpp"

/// Events from their public form, for a client of another process's session. Whatever is missing
/// reads as empty.
namespace rein {

/// Nothing for an event that this version does not know.
std::optional<Numbered> from_frame(json::View frame);

event::State state_in(json::View frame);
event::Ask ask_in(json::View frame);
Usage usage_in(json::View frame);

/// Front ends show a reply by its deltas, and a client that comes late has not had those.
class MissedText {
 public:
  /// For each event: the delta to show first, if any.
  std::optional<event::TextDelta> before(const Numbered& next);

 private:
  std::string seen_;
};

}  // namespace rein
