#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein::mcp {

/// Returns a short-lived JWT with which an OAuth client proves its identity to `audience` (RFC
/// 7523). The key is in PEM form, and its kind decides the algorithm: RS256, ES256 or EdDSA.
Result<std::string> client_assertion(std::string_view private_key, std::string_view client_id,
                                     std::string_view audience);

}  // namespace rein::mcp
