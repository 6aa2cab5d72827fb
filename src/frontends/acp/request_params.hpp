#pragma once

#include "frontends/acp/acp_server.hpp"

/// What an editor sends, in rein's terms. No I/O.
namespace rein::acp {

Result<SessionRequest> wish_from(json::View params);

/// Embedded resources follow the person's own words.
Result<command::Prompt> prompt_from(json::View blocks, const std::string& cwd);

/// For the editor's menu: rein's own slash commands, the user's, and those of `others`.
json::Array command_menu(const std::vector<CustomCommand>& own, const std::vector<Item>& others);

/// What a prompt stands for. An unknown slash command may be that of a server which is still
/// starting, so the session is asked.
Result<Command> command_in(command::Prompt typed, const std::vector<CustomCommand>& own,
                           const std::vector<Item>& others);

}  // namespace rein::acp
