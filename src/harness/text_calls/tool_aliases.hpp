#pragma once

#include <optional>
#include <span>

#include "api/provider.hpp"
#include "harness/text_calls/call_formats.hpp"

namespace rein::text_calls {

/// The call in rein's own names and types, where models have learnt other agents'. Nothing if it is
/// for no offered tool. What has no counterpart stays, for the gate to refuse.
std::optional<ToolCall> in_own_terms(const WrittenCall& call, std::span<const ToolSpec> tools);

}  // namespace rein::text_calls
