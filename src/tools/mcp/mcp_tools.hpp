#pragma once

#include "api/tool.hpp"
#include "tools/mcp/mcp_server.hpp"

namespace rein::mcp {

using Servers = std::vector<std::shared_ptr<McpServerHandle>>;

/// Returns the servers' current tools and a tool that searches them. If their schemas would take
/// more than a tenth of the context window, a model is offered only the search tool and as many of
/// the `activated` tools as fit, in order. A search passes its results to `activate`.
std::vector<std::shared_ptr<Tool>> make_tools(
    const Servers& servers, const std::vector<std::string>& activated,
    std::function<void(const std::vector<std::string>&)> activate);

}  // namespace rein::mcp
