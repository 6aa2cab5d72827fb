#pragma once

#include <memory>
#include <string>

#include "api/tool.hpp"
#include "config/declarations.hpp"

/// Tools that the user declares in an agent file. Each runs a command template or a WASM module.
namespace rein::declared {

/// Makes the tool for a declaration. A WASM module runs on the host, in `project`, and its compiled
/// form is kept under `cache`.
std::unique_ptr<Tool> make_tool(config::ToolDeclaration declaration, std::string project,
                                std::string cache);

}  // namespace rein::declared
