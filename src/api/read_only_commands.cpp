#include "api/read_only_commands.hpp"

#include <ranges>

#include "api/wire_writer.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

using json::Object;

/// Encodes as many items as fit in half a frame, and at least one.
template <class Range, class Encode>
Object page(const char* key, const Range& all, Encode encode) {
  json::Array items;
  std::size_t bytes = 0;
  for (const auto& one : all) {
    json::Value item = encode(one);
    bytes += json::dump(item).size() + 1;
    if (bytes > limits::frame / 2 && !items.empty())
      return {{key, std::move(items)}, {"more", true}};
    items.push_back(std::move(item));
  }
  return {{key, std::move(items)}, {"more", false}};
}

Object encode_message(const MessagePtr& message) {
  Object out = std::visit(Match{[](const UserMessage& user) {
                                  return Object{{"role", "user"},
                                                {"origin", name_of(user.origin)},
                                                {"image_count", user.images.size()}};
                                },
                                [](const AssistantMessage& reply) {
                                  return Object{{"role", "assistant"},
                                                {"calls", wire::to_value(reply.calls)}};
                                },
                                [](const ToolResult& result) {
                                  return Object{{"role", "tool"},
                                                {"tool_id", result.call_id},
                                                {"tool_name", result.name},
                                                {"status", name_of(result.status)}};
                                }},
                          *message);
  out["text"] = std::visit([](const auto& one) { return std::string_view(one.text); }, *message);
  return out;
}

Object state(const Overview& now, const SessionInfo& session) {
  Object out = to_json(now.state);
  out["asks"] = wire::to_value(now.asks);
  json::merge(out, {{"session_id", session.id}, {"cwd", session.cwd}, {"sequence", now.sequence}});
  return out;
}

Object usage(const Overview& now) {
  Object out = to_json(now.usage);
  out["requests"] = now.requests;
  return out;
}

}  // namespace

Result<std::size_t> position(json::View frame, std::string_view key) {
  const std::size_t at = frame[key].count(SIZE_MAX);
  if (frame[key] && at == SIZE_MAX) return fail(fmt::format("`{}` must be a whole number", key));
  return frame[key] ? at : 0;
}

Object to_json(const std::vector<ToolSpec>& tools) { return {{"tools", wire::to_value(tools)}}; }

bool is_query(std::string_view type) {
  return is_among(type, "state messages usage tools agents commands replay");
}

Result<Object> query(json::View frame, SessionPort& session) {
  const std::string_view type = frame["type"].text();
  if (type == "replay") {
    const Replay replay = session.replay(REIN_TRY(position(frame, "after")));
    Object out = page("events", replay.events,
                      [&](const Numbered& one) { return to_frame(session.info(), one); });
    out["complete"] = replay.complete;
    return out;
  }
  if (type == "commands") return Object{{"commands", wire::to_value(session.commands())}};
  const Overview now = session.overview();
  if (type == "state") return state(now, session.info());
  if (type == "usage") return usage(now);
  if (type == "tools") return to_json(now.tools);
  if (type == "agents") return Object{{"agents", wire::to_value(now.agents)}};
  const std::size_t from = std::min(REIN_TRY(position(frame, "from")), now.history.size());
  return page("messages", std::span(now.history).subspan(from), encode_message);
}

}  // namespace rein
