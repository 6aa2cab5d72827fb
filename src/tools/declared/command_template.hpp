#pragma once

#include <string>
#include <vector>

#include "config/declarations.hpp"

namespace rein::declared {

/// Valid arguments in the order of their declaration, with defaults applied.
json::Object with_defaults(const config::ToolDeclaration& tool, json::View arguments);

/// Fills a tool's command. A value stays inside one argument and is not read again for
/// placeholders. An argument, or a group, whose value is absent is left out. It refuses a value
/// that would be taken for an option, unless the author allowed that. No I/O.
Result<std::vector<std::string>> fill_command(const config::ToolDeclaration& tool,
                                              const json::Object& values);

}  // namespace rein::declared
