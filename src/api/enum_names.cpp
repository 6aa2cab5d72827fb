// The public spellings of the protocol's enums. Users' programs and stored sessions depend on them.

#include <array>

#include "api/events.hpp"
#include "api/guidance.hpp"

#define REIN_NAMES(Enum, ...)                                                   \
  Names names(Enum) {                                                           \
    static constexpr auto all = std::to_array<std::string_view>({__VA_ARGS__}); \
    return all;                                                                 \
  }

namespace rein {

REIN_NAMES(Approval, "approved", "denied", "cancelled")
REIN_NAMES(AskKind, "permission", "question", "plan")
REIN_NAMES(CommandSource, "rein", "extension", "user")
REIN_NAMES(Decider, "user", "remembered", "policy", "yolo")
REIN_NAMES(Decision, "allow", "always", "deny")
REIN_NAMES(HarnessKind, "plain", "guided", "attempts")
REIN_NAMES(Level, "info", "warn", "error")
REIN_NAMES(Mode, "ask", "auto", "yolo")
REIN_NAMES(Origin, "person", "nudge", "summary", "steer", "note")
REIN_NAMES(Readiness, "ready", "starting", "warming", "cold")
REIN_NAMES(ResultView, "none", "message", "change", "rewind", "markdown", "diff", "verbatim",
           "list", "choices", "passages")
REIN_NAMES(RunStatus, "completed", "unfinished", "failed", "blocked", "cancelled")
REIN_NAMES(Status, "completed", "failed", "blocked", "cancelled", "timed_out")
REIN_NAMES(StopReason, "end_turn", "tool_use", "length", "error", "aborted")
REIN_NAMES(Thinking, "off", "minimal", "low", "medium", "high", "xhigh", "max")
REIN_NAMES(Timing, "at_once", "between_steps", "after_run", "as_prompt")

}  // namespace rein
