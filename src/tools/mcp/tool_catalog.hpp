#pragma once

#include "api/provider.hpp"

/// The tools of all servers under the names that a model sees, and a search over them. No I/O.
namespace rein::mcp {

struct ToolListing {
  std::string server;
  std::string own_name;  ///< Empty for the tool that reads the server's resources.
  ToolSpec spec;

  /// The size that the tool adds to a request.
  [[nodiscard]] std::size_t bytes() const;
};
using Catalog = std::vector<ToolListing>;

/// Adds a server's tools under unique names that every provider accepts.
void add_tools(Catalog& catalog, const std::string& server, const json::Array& tools,
               bool has_resources);

/// Reduces a name to letters, digits, hyphens and underscores.
std::string plain_name(std::string_view name);

/// Returns the matching tools, best first.
std::vector<const ToolListing*> search(const Catalog& catalog, std::string_view query,
                                       std::size_t most);

}  // namespace rein::mcp
