#pragma once

#include <memory>

#include "api/tool.hpp"

/// The tools for the web: `fetch`, which downloads a page as Markdown, and `web_search`.
namespace rein::fetch {

/// The tool runs outside the sandbox, so every host that it contacts, even by a redirect, goes
/// through the permission check.
std::unique_ptr<Tool> make_tool();

}  // namespace rein::fetch
