#pragma once

#include "models/providers/dialect.hpp"

namespace rein::providers {

/// Adjusts `endpoint` so that the next request avoids the cause of this rejection, and notes the
/// change in `failure`. This covers the refusals that name a lasting trait of the server; the agent
/// searches the history for the cause of any other. Returns whether anything changed. `body` is the
/// error response. No I/O.
bool learn_from(ModelError& failure, std::string_view body, const ModelRequest& request,
                const Dialect& dialect, Endpoint& endpoint);

}  // namespace rein::providers
