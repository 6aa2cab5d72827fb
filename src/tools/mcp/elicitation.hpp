#pragma once

#include <functional>

#include "api/events.hpp"

namespace rein::mcp {

/// Returns no value if there is no user to ask.
using AskUser = std::function<std::optional<command::Answer>(event::Ask)>;

/// Asks the user a server's `elicitation/create`, one field at a time, and returns the result.
json::Object elicit(const std::string& server, json::View params, const AskUser& ask);

}  // namespace rein::mcp
