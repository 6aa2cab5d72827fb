#pragma once

#include <string>
#include <vector>

#include "api/message.hpp"

/// What front ends read from the arguments of calls, and from slash commands.
namespace rein {

/// What a call is about, in a few words: its command, its path, its address.
std::string subject_of(const ToolCall& call);

struct SlashCommand {
  std::string name;  ///< In lower case, without the slash.
  std::string rest;
};
SlashCommand split_command(std::string_view line);

/// Whether that slash command is the owner's, for the session's room.
bool is_room_command(std::string_view name);

/// The call that `/agent` stands for: `[stop | wait] ID`, `ID TEXT`, or `[FLAGS] TASK`.
ToolCall agent_call(std::string_view typed);

struct Todo {
  enum class Stage { pending, active, done };
  std::string text;
  Stage stage = Stage::pending;
};

/// The list in the arguments of a `todo` call.
std::vector<Todo> todos_in(json::View arguments);

}  // namespace rein
