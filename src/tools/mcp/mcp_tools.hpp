#pragma once

#include "api/tool.hpp"
#include "tools/mcp/mcp_server.hpp"

namespace rein::mcp {

using Servers = std::vector<std::shared_ptr<McpServerHandle>>;

/// The tools that the servers have now, and one that searches them. While their schemas would take
/// more than a tenth of a window, a model is offered only that one, and as many of the `activated`
/// as fit, from the first on. A search passes what it finds to `activate`.
std::vector<std::shared_ptr<Tool>> make_tools(
    const Servers& servers, const std::vector<std::string>& activated,
    std::function<void(const std::vector<std::string>&)> activate);

}  // namespace rein::mcp
