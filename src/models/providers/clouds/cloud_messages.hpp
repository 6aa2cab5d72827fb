#pragma once

#include <optional>
#include <string>

#include "models/providers/endpoint.hpp"

/// Bedrock's and Vertex's variant of Anthropic's Messages API. No I/O.
namespace rein::providers {

/// Returns the address that streams the model's replies. Nullopt unless it is Claude at a cloud.
std::optional<net::Url> cloud_messages_url(const Endpoint& endpoint);

/// Rewrites a request body of the Anthropic dialect.
std::string cloud_messages_body(Cloud cloud, std::string_view text);

/// Escapes a model's name for a path, keeping the characters that the makers' SDKs keep.
std::string path_segment(std::string_view name);

}  // namespace rein::providers
