// The spellings of the enums that sdk/frames.def lacks. Settings and stored sessions depend on
// them.

#include <array>

#include "api/events.hpp"
#include "api/guidance.hpp"

#define REIN_NAMES(Enum, ...)                                                   \
  Names names(Enum) {                                                           \
    static constexpr auto all = std::to_array<std::string_view>({__VA_ARGS__}); \
    return all;                                                                 \
  }

namespace rein {

REIN_NAMES(HarnessKind, "plain", "guided", "attempts")
REIN_NAMES(Thinking, "off", "minimal", "low", "medium", "high", "xhigh", "max")

}  // namespace rein
