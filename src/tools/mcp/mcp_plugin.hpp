#pragma once

#include "api/plugin.hpp"
#include "tools/mcp/mcp_server.hpp"

namespace rein::mcp {

/// The plug-in that adds the tools and prompts of the configured servers, and the command `/mcp`.
/// The servers run from the first session that joins until the plug-in is destroyed. A reload calls
/// `configured` again.
std::shared_ptr<Plugin> make_plugin(std::function<config::McpServers()> configured,
                                    ServerEnvironment environment);

/// Describes a server's state in one line.
std::string describe(const McpServerHandle::Health& health);

}  // namespace rein::mcp
