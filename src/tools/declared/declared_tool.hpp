#pragma once

#include <memory>
#include <string>

#include "api/tool.hpp"
#include "config/declarations.hpp"

namespace rein::declared {

/// A tool of an agent file. A module works on the host, in `project`, and its compiled form is kept
/// under `cache`.
std::unique_ptr<Tool> make_tool(config::ToolDeclaration declaration, std::string project,
                                std::string cache);

}  // namespace rein::declared
