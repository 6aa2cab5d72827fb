#pragma once

#include <memory>

#include "api/tool.hpp"

/// The `fetch` tool, which downloads a web page and converts it to Markdown for the model.
namespace rein::fetch {

/// The tool runs outside the sandbox, so every host that it contacts, even by a redirect, goes
/// through the permission check.
std::unique_ptr<Tool> make_tool();

}  // namespace rein::fetch
