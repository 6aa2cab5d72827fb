#pragma once

#include <string>

#include "api/tool.hpp"

namespace rein::tools {

/// Why the file at `path`, which holds `bytes`, does not parse. Empty if it does, or if there is no
/// quick checker for it.
std::string syntax_error(const std::string& path, std::string_view bytes, Workspace& workspace,
                         const std::stop_token& stop);

/// A note for the model if the call's target, just saved as `bytes`, does not parse. Empty if it
/// does, or if there is no quick checker for it. None of them runs the file.
std::string syntax_note(std::string_view bytes, const ToolContext& context);

}  // namespace rein::tools
