#pragma once

#include <optional>
#include <span>

#include "api/provider.hpp"
#include "harness/text_calls/call_formats.hpp"

namespace rein::text_calls {

/// Translates a call that uses other agents' names into rein's names and types. Returns nullopt if
/// it matches no offered tool. Unknown arguments are kept, for the tool gate to reject.
std::optional<ToolCall> in_own_terms(const WrittenCall& call, std::span<const ToolSpec> tools);

}  // namespace rein::text_calls
