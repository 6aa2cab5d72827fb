#pragma once

#include "api/message.hpp"

/// Converts the arguments of built-in tools between rein's format and that of zot's extensions.
namespace rein::extensions {

json::Value to_zot(std::string_view tool, json::Value arguments);

/// Arguments that are already in rein's format pass unchanged.
Result<json::Object> from_zot(std::string_view tool, json::Object arguments);

/// Builds the tool call that `extension` has requested.
Result<ToolCall> call_from(const std::string& extension, json::View name, json::View arguments);

}  // namespace rein::extensions
