#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/result.hpp"

/// The HTTP headers in which revision 2026-07-28 repeats parts of a request, so that gateways can
/// route it without reading its body. No I/O.
namespace rein::mcp {

/// A tool's parameter that its schema marks with `x-mcp-header`.
struct HeaderParameter {
  std::string name;               ///< Follows `Mcp-Param-`.
  std::vector<std::string> path;  ///< The keys that lead to its value in the arguments.
};

/// Fails if a mark breaks the protocol's rules. Such a tool must not be used.
Result<std::vector<HeaderParameter>> header_parameters(json::View schema);

/// Returns the headers for `request`, each as "Name: value".
std::vector<std::string> request_headers(json::View request,
                                         const std::vector<HeaderParameter>& parameters);

}  // namespace rein::mcp
