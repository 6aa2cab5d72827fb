#include "api/rpc_dispatcher.hpp"

#include "api/command_reader.hpp"
#include "api/read_only_commands.hpp"
#include "base/random_id.hpp"

namespace rein {
namespace {

json::Object response_to(const json::Value& id, const Result<json::Object>& outcome) {
  json::Object frame{{"type", "response"}, {"id", id}, {"ok", outcome.has_value()}};
  if (!outcome) frame["error"] = outcome.error().text();
  for (const auto& [key, value] : outcome.value_or(json::Object())) frame[key] = value;
  return frame;
}

Result<json::Object> outcome_of(const event::Response& response, std::string_view type) {
  if (!response.error.message.empty()) return std::unexpected(response.error);
  const CommandResult& result = response.result;
  if (type == "tools") return result.data;
  json::Object fields = to_json(response);
  if (type == "command") fields["text"] = result.as_text();
  if (result.undone) fields["prompt"] = result.undone->text;
  if (result.tool_result) {
    fields["status"] = name_of(result.tool_result->status);
    fields["result"] = observed(*result.tool_result);
  }
  return fields;
}

Result<json::Object> outcome_of(const command::Answer& answer) {
  if (answer.by == command::Answer::by_nobody) return fail("nobody answered");
  return json::Object{
      {"by", answer.by}, {"decision", name_of(answer.decision)}, {"text", answer.text}};
}

}  // namespace

bool RpcDispatcher::is_command(std::string_view type) {
  return is_query(type) || names_command(type);
}

void RpcDispatcher::respond(const json::Value& id, const Result<json::Object>& outcome) const {
  respond_(response_to(id, outcome));
}

void RpcDispatcher::refuse(const json::Value& id, const Error& error) const {
  respond(id, std::unexpected(error));
}

std::optional<json::Value> RpcDispatcher::read(std::optional<std::string_view> line) const {
  if (!line) {
    refuse(nullptr, {"a frame must be smaller than 4 MiB", "Send less at once."});
    return std::nullopt;
  }
  auto frame = json::parse(*line);
  if (frame) return std::move(*frame);
  refuse(nullptr, {"that line is " + frame.error().message, "Send one JSON object a line."});
  return std::nullopt;
}

void RpcDispatcher::take(json::View frame, SessionPort& session, const std::string& by) {
  const json::Value& id = frame["id"].value();
  // An idle session must first fit its tools to the model, and to extensions that have changed.
  const auto may_be_stale = [](const Overview& now) {
    return now.tools.empty() || !now.state.busy;
  };
  const bool asks_session = frame["type"].text() == "tools" && may_be_stale(session.overview());
  if (is_query(frame["type"].text()) && !asks_session) return respond(id, query(frame, session));
  const std::string token = random_id(8);
  auto command = command_from(frame, by.empty() ? name_ : by, token);
  if (!command) return refuse(id, command.error());
  const bool later = std::holds_alternative<command::Request>(*command) ||
                     std::holds_alternative<command::Ask>(*command);
  const bool last = std::holds_alternative<command::Shutdown>(*command);
  // Else the session's end could overtake this response.
  if (last) respond(id, json::Object());
  if (later) {
    const std::scoped_lock lock(mutex_);
    waiting_[token] = {id, frame["type"].string()};
  }
  const Result<> sent = session.send(std::move(*command));
  if (later && !sent)
    conclude(token, [&](std::string_view) { return std::unexpected(sent.error()); });
  if (!later && !last) sent ? respond(id, json::Object()) : refuse(id, sent.error());
}

void RpcDispatcher::conclude(const std::string& token, const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = waiting_.extract(token))
    respond(found.mapped().id, outcome(found.mapped().type));
}

bool RpcDispatcher::idle() {
  const std::scoped_lock lock(mutex_);
  return waiting_.empty();
}

void RpcDispatcher::see(const Event& event) {
  if (const auto* response = std::get_if<event::Response>(&event))
    conclude(response->id.token,
             [&](std::string_view type) { return outcome_of(*response, type); });
  if (const auto* resolved = std::get_if<event::AskResolved>(&event))
    conclude(resolved->answer.ask_id,
             [&](std::string_view) { return outcome_of(resolved->answer); });
  if (!std::holds_alternative<event::SessionEnd>(event)) return;
  const std::scoped_lock lock(mutex_);
  for (const auto& [token, frame] : std::exchange(waiting_, {}))
    refuse(frame.id, {session_has_ended});
}

}  // namespace rein
