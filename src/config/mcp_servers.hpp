#pragma once

#include "config/field.hpp"
#include "config/folders.hpp"
#include "config/settings.hpp"

namespace rein::config {

/// The map under `mcpServers`. `folder` is its file's own.
Result<McpServers> read_mcp_servers(const Field& map, const std::string& folder);

/// A JSON file with `mcpServers`, as other programs write them too: keys that rein does not know
/// pass.
Result<McpServers> read_mcp_file(const std::string& path);
Result<McpServers> parse_mcp_file(const std::string& text, const std::string& path);

std::string user_mcp_file(const Folders& folders);

/// The nearest `.mcp.json` from `cwd` up to the repository's root; empty if there is none.
std::string project_mcp_file(const std::string& cwd);

/// The variables that its headers and its client secret are taken from, which hold keys.
std::vector<std::string> key_variables(const McpServer& server);

/// With `${NAME}` and `${NAME:-default}` filled in. Fails for a variable that is not set.
Result<McpServer> with_variables(McpServer server,
                                 const std::function<std::string(const std::string&)>& value_of);

}  // namespace rein::config
