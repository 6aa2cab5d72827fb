#pragma once

#include "models/providers/dialect.hpp"

namespace rein::providers {

/// Changes `endpoint` so that the next request avoids what this one was refused for, and says so in
/// `failure`. Returns whether there was such a change. `body` is the refusal's. No I/O.
bool learn_from(ModelError& failure, std::string_view body, const ModelRequest& request,
                const Dialect& dialect, Endpoint& endpoint);

}  // namespace rein::providers
