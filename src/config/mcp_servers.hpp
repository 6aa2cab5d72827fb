#pragma once

#include "config/config_value.hpp"
#include "config/folders.hpp"
#include "config/settings.hpp"

namespace rein::config {

/// Parses the `mcpServers` map. `folder` is the folder that contains the agent file.
Result<McpServers> read_mcp_servers(const Field& map, const std::string& folder);

/// A JSON file with `mcpServers`. Other programs share these files, so unknown keys are ignored and
/// an unusable entry is skipped with a warning.
struct McpFile {
  McpServers servers;
  std::vector<std::string> warnings;
};
Result<McpFile> read_mcp_file(const std::string& path);
Result<McpFile> parse_mcp_file(const std::string& text, const std::string& path);

/// Makes servers without a `cwd` start in the home folder. Use it for servers that the project did
/// not define: in the project, `npx` or `python -m` would run untrusted code. An argument `.` still
/// means the project.
void keep_out_of_project(McpServers& servers);

std::string user_mcp_file(const Folders& folders);

/// The nearest `.mcp.json` from `cwd` up to the repository's root; empty if there is none.
std::string project_mcp_file(const std::string& cwd);

/// Returns the server's secrets: the OAuth client secret, and the values of headers and variables
/// whose names suggest a credential.
std::vector<std::string> keys_in(const McpServer& server);

/// Returns the names of the environment variables that the server's secrets refer to.
std::vector<std::string> key_variables(const McpServer& server);

/// Expands `${NAME}` and `${NAME:-default}`. Fails if a variable without a default is not set.
Result<McpServer> with_variables(McpServer server,
                                 const std::function<std::string(const std::string&)>& value_of);

}  // namespace rein::config
