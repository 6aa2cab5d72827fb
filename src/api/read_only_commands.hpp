#pragma once

#include "api/session_port.hpp"

/// The commands that change nothing. They are answered at once, whatever the session waits for.
namespace rein {

bool is_query(std::string_view type);

json::Object to_json(const std::vector<ToolSpec>& tools);

/// Reads a non-negative integer field, which is zero if absent.
Result<std::size_t> position(json::View frame, std::string_view key);

/// The fields of the response.
Result<json::Object> query(json::View frame, SessionPort& session);

}  // namespace rein
