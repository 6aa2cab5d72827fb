#pragma once

#include "frontends/acp/acp_server.hpp"

/// Converts an editor's request parameters to rein's types. No I/O.
namespace rein::acp {

Result<SessionRequest> session_request_from(json::View params);

/// Embedded resources are placed after the user's own text.
Result<command::Prompt> prompt_from(json::View blocks, const std::string& cwd);

json::Array command_menu(const std::vector<CommandInfo>& commands);

}  // namespace rein::acp
