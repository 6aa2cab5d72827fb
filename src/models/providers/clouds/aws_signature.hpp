#pragma once

#include "base/net/http.hpp"
#include "models/providers/credentials.hpp"

namespace rein::providers {

/// Returns the headers that sign `request` with AWS Signature Version 4. The signature covers the
/// method, the address, the body and its type, but no other header, since a proxy may change those.
/// No I/O.
config::RequestHeaders aws_signature(const net::HttpRequest& request, const Credential& credential,
                                     std::string_view region, std::string_view service,
                                     WallTime now);

}  // namespace rein::providers
