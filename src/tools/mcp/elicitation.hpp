#pragma once

#include <functional>

#include "api/events.hpp"

namespace rein::mcp {

/// Gives nothing if there is nobody to ask.
using AskPerson = std::function<std::optional<command::Answer>(event::Ask)>;

/// Puts a server's `elicitation/create` to the person, a field at a time, and gives its result.
json::Object elicit(const std::string& server, json::View params, const AskPerson& ask);

}  // namespace rein::mcp
