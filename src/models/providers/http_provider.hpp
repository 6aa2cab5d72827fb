#pragma once

#include <memory>

#include "base/net/http.hpp"
#include "models/providers/endpoint.hpp"

/// This folder implements `Provider` for model servers reached over HTTP. A preset (presets.hpp)
/// holds a provider's defaults, an endpoint (endpoint.hpp) combines them with the settings, and a
/// dialect (dialect.hpp) encodes requests and decodes replies for one of four APIs. discovery.hpp
/// picks a provider when the settings name none.
namespace rein::providers {

/// Asks the server for what the endpoint still lacks (the model, its window and its capabilities),
/// and returns a provider that reuses the connection.
Result<std::unique_ptr<Provider>> connect(Endpoint endpoint, UserPrompter& prompter,
                                          const std::stop_token& stop);

}  // namespace rein::providers
