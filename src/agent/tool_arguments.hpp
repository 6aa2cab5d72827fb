#pragma once

#include "api/provider.hpp"

namespace rein::agent {

/// A call's arguments, checked against its tool's schema. It takes null for an optional parameter
/// as absent, and "5" or "true" for a number or a boolean; it guesses nothing else. An error tells
/// the model what was wrong and what the tool takes.
Result<json::Value> checked_arguments(const ToolCall& call, const ToolSpec& spec);

}  // namespace rein::agent
