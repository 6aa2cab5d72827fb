#pragma once

#include "api/plugin.hpp"
#include "tools/mcp/mcp_server.hpp"

namespace rein::mcp {

/// The plug-in that adds the tools and prompts of these servers, and the command `/mcp`. The
/// servers run from the first session that joins until the plug-in is destroyed. Null if none is
/// enabled.
std::shared_ptr<Plugin> make_plugin(const config::McpServers& servers,
                                    ServerEnvironment surroundings);

/// Describes a server's state in one line.
std::string describe(const McpServerHandle::Health& standing);

}  // namespace rein::mcp
