#pragma once

#include "frontends/acp/acp_server.hpp"

/// What an editor sends, in rein's terms. No I/O.
namespace rein::acp {

Result<SessionRequest> wish_from(json::View params);

/// Embedded resources follow the person's own words.
Result<command::Prompt> prompt_from(json::View blocks, const std::string& cwd);

json::Array command_menu(const std::vector<CommandInfo>& commands);

}  // namespace rein::acp
