#pragma once

#include "config/config_value.hpp"
#include "config/folders.hpp"
#include "config/settings.hpp"

namespace rein::config {

/// The map under `mcpServers`. `folder` is its file's own.
Result<McpServers> read_mcp_servers(const Field& map, const std::string& folder);

/// A JSON file with `mcpServers`. Other programs write them too, so keys that rein does not know
/// pass, and an entry that it cannot use costs only that entry.
struct McpFile {
  McpServers servers;
  std::vector<std::string> warnings;
};
Result<McpFile> read_mcp_file(const std::string& path);
Result<McpFile> parse_mcp_file(const std::string& text, const std::string& path);

/// For servers that are not a project's own. In its folder `npx` or `python -m` would run its code,
/// which nobody has trusted. An argument `.` still means the project.
void keep_out_of_project(McpServers& servers);

std::string user_mcp_file(const Folders& folders);

/// The nearest `.mcp.json` from `cwd` up to the repository's root; empty if there is none.
std::string project_mcp_file(const std::string& cwd);

/// Its client secret, and the values of the headers and variables whose names speak of a key.
std::vector<std::string> keys_in(const McpServer& server);

/// The variables that those are taken from.
std::vector<std::string> key_variables(const McpServer& server);

/// With `${NAME}` and `${NAME:-default}` filled in. Fails for a variable that is not set.
Result<McpServer> with_variables(McpServer server,
                                 const std::function<std::string(const std::string&)>& value_of);

}  // namespace rein::config
