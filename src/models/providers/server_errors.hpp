#pragma once

#include <string_view>

#include "api/provider.hpp"
#include "base/net/http.hpp"

/// Classifies a model server's errors, so that rein knows whether to retry, compact or stop. No
/// I/O.
namespace rein::providers {

struct Endpoint;

/// Classifies an error that came inside a stream, under status 200.
ModelError stream_failure(json::View frame);

/// Classifies a response with an error status. An unknown model has the cause `missing`.
ModelError http_failure(const Endpoint& endpoint, const net::ResponseHead& head,
                        std::string_view raw);

/// The wait that Retry-After asks for, in seconds or as a date.
std::optional<Duration> retry_after(const net::ResponseHead& head, WallTime now);

inline std::unexpected<ModelError> transient(std::string message) {
  return std::unexpected(ModelError{ModelError::Kind::transient, {.message = std::move(message)}});
}

}  // namespace rein::providers
