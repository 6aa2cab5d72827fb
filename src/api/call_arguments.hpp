#pragma once

#include <string>
#include <vector>

#include "api/message.hpp"

/// Helpers with which front ends read the arguments of tool calls.
namespace rein {

/// What a call is about, in a few words: its command, its path, its address.
std::string subject_of(const ToolCall& call);

/// The call that `/agent` stands for: `[stop | wait] ID`, `ID TEXT`, or `[FLAGS] TASK`.
ToolCall agent_call(std::string_view typed);

struct TextEdit {
  std::string old;
  std::string with;
  bool all = false;
};

/// The replacements in the arguments of an `edit` call: its `edits`, or else its `old` and `new`.
std::vector<TextEdit> edits_in(json::View arguments);

struct Todo {
  enum class Stage { pending, active, done };
  std::string text;
  Stage stage = Stage::pending;
};

/// The list in the arguments of a `todo` call.
std::vector<Todo> todos_in(json::View arguments);

}  // namespace rein
