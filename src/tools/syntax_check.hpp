#pragma once

#include <string>

#include "api/tool.hpp"

namespace rein::tools {

/// Returns the syntax error in the file at `path`, whose content is `bytes`. Empty if the file
/// parses, or if there is no quick checker for it.
std::string syntax_error(const std::string& path, std::string_view bytes, Workspace& workspace,
                         const std::stop_token& stop);

/// Returns a note for the model if the call's target, just saved as `bytes`, has a syntax error.
/// Empty if it has none, or if there is no quick checker for it. No checker executes the file.
std::string syntax_note(std::string_view bytes, const ToolContext& context);

}  // namespace rein::tools
