#pragma once

#include <string>
#include <vector>

#include "config/declarations.hpp"

namespace rein::declared {

/// Returns the already validated arguments in declaration order, with defaults applied.
json::Object with_defaults(const config::ToolDeclaration& tool, json::View arguments);

/// Substitutes `values` into a tool's command template. A value stays within one argument and is
/// not scanned for further placeholders. An argument or group whose value is absent is left out.
/// Fails for a value that would be taken for an option, unless the tool's author allowed that. No
/// I/O.
Result<std::vector<std::string>> fill_command(const config::ToolDeclaration& tool,
                                              const json::Object& values);

}  // namespace rein::declared
