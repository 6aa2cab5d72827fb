#pragma once

#include <string>

#include "protocol/tool.hpp"

namespace rein::tools {

/// A note for the model if the call's target, just saved as `bytes`, does not parse. Empty if it
/// does, or if there is no quick checker for it. None of them runs the file.
std::string syntax_note(std::string_view bytes, const ToolContext& context);

}  // namespace rein::tools
