#pragma once

#include "api/provider.hpp"

/// The tools of all servers under the names that a model gets, and the search among them. No I/O.
namespace rein::mcp {

struct ToolListing {
  std::string server;
  std::string own_name;  ///< Empty for the tool that reads the server's resources.
  ToolSpec spec;

  /// What it adds to a request.
  [[nodiscard]] std::size_t bytes() const;
};
using Catalog = std::vector<ToolListing>;

/// Each gets a name that is unique, and that every provider takes.
void add_tools(Catalog& catalog, const std::string& server, const json::Array& tools,
               bool has_resources);

/// With only letters, digits, hyphens and underscores.
std::string plain_name(std::string_view name);

/// The best first.
std::vector<const ToolListing*> search(const Catalog& catalog, std::string_view query,
                                       std::size_t most);

}  // namespace rein::mcp
