#pragma once

#include "api/extensions.hpp"
#include "tools/mcp/mcp_server.hpp"

namespace rein::mcp {

/// `others`, with the tools and the prompts of these servers added, and the command `/mcp`. They
/// run from the first session that joins until the result is destroyed.
std::shared_ptr<Extensions> with_servers(std::shared_ptr<Extensions> others,
                                         const config::McpServers& servers,
                                         ServerEnvironment surroundings);

/// One line on how a server is doing.
std::string describe(const McpServerHandle::Health& standing);

}  // namespace rein::mcp
