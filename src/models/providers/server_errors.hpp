#pragma once

#include <string_view>

#include "api/provider.hpp"
#include "base/net/http.hpp"

/// Turns what servers say when they fail into something that rein can act on. No I/O.
namespace rein::providers {

struct Endpoint;

/// An error that came inside a stream, under status 200.
ModelError stream_failure(json::View body);

/// A response with an error status. An unknown model has the cause `missing`.
ModelError http_failure(const Endpoint& endpoint, const net::ResponseHead& head,
                        std::string_view raw);

/// The wait that Retry-After asks for, in seconds or as a date.
std::optional<Duration> retry_after(const net::ResponseHead& head, WallTime now);

inline std::unexpected<ModelError> transient(std::string message) {
  return std::unexpected(ModelError{ModelError::Kind::transient, {.message = std::move(message)}});
}

}  // namespace rein::providers
