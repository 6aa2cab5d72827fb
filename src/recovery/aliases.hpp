#pragma once

#include <optional>
#include <span>

#include "protocol/provider.hpp"
#include "recovery/families.hpp"

namespace rein::recovery {

/// The call in rein's own names and types, where models have learnt other agents'. Nothing if it is
/// for no offered tool. What has no counterpart stays, for the gate to refuse.
std::optional<ToolCall> in_own_terms(const WrittenCall& call, std::span<const ToolSpec> tools);

}  // namespace rein::recovery
