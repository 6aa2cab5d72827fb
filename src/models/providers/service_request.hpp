#pragma once

#include "base/net/http.hpp"
#include "models/providers/endpoint.hpp"

/// Every request to a model's server goes through these functions. They add the endpoint's headers
/// and credentials, and translate between a dialect and a cloud's variant of it. If the server
/// refuses a credential that can be fetched again, they do that and repeat the request once.
namespace rein::providers {

Result<net::ResponseHead> send_to(const Endpoint& endpoint, net::HttpClient& client,
                                  net::HttpRequest request, net::Receiver& receiver,
                                  const std::stop_token& stop);

/// Like `send_to`, for a small response that is wanted whole.
Result<net::HttpResponse> fetch_from(const Endpoint& endpoint, net::HttpClient& client,
                                     const net::HttpRequest& request, Duration timeout,
                                     const std::stop_token& stop);

}  // namespace rein::providers
