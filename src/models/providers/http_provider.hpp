#pragma once

#include <memory>

#include "base/net/http.hpp"
#include "models/providers/endpoint.hpp"

namespace rein::providers {

/// Asks the server what the endpoint still lacks (the model, its window and abilities), and returns
/// a provider on the same connection.
Result<std::unique_ptr<Provider>> connect(Endpoint endpoint, UserPrompter& prompter,
                                          const std::stop_token& stop);

}  // namespace rein::providers
