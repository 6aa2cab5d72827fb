#pragma once

#include "api/message.hpp"

/// The arguments of built-in tools, between rein's shapes and those that zot's extensions know.
namespace rein::extensions {

json::Value to_zot(std::string_view tool, json::Value arguments);

/// rein's own shapes pass unchanged.
Result<json::Object> from_zot(std::string_view tool, json::Object arguments);

/// A call that `extension` wants made.
Result<ToolCall> call_from(const std::string& extension, json::View name, json::View arguments);

}  // namespace rein::extensions
