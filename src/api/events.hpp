#pragma once

#include <cstdint>
#include <string>

#include "api/event_types.hpp"

/// The events themselves are generated from sdk/frames.def.
namespace rein {

/// Whether the event only shows work in progress, whose result a later event holds.
inline bool is_live(const Event& event) {
  return std::holds_alternative<event::TextDelta>(event) ||
         std::holds_alternative<event::ReasoningDelta>(event) ||
         std::holds_alternative<event::ToolProgress>(event) ||
         std::holds_alternative<event::Progress>(event);
}

/// The `command_id` of the prompt or request that this event ends, or an empty string.
std::string_view ended_command(const Event& event);

struct Numbered {
  std::uint64_t sequence = 0;
  Event event;
  std::string agent;  ///< The subagent in which it happened, if any.
  WallTime time;
};

struct SessionInfo {
  std::string id;
  std::string cwd;
};

/// The public form of an event.
json::Object to_frame(const SessionInfo& session, const Numbered& numbered);

/// The frame's `event` field.
std::string_view name_of(const Event& event);
bool is_event_name(std::string_view name);

/// The public forms of events' parts.
json::Object to_json(const event::State& state);
json::Object to_json(const event::Ask& ask);
json::Object to_json(const ToolCall& call);
json::Object to_json(const Usage& usage);
json::Object to_json(const event::Response& response);

/// A result, truncated to an observer's limits.
json::Object observed(const ToolResult& result);

}  // namespace rein
