#include "frontends/acp/acp_session.hpp"

#include "base/random_id.hpp"
#include "base/text.hpp"
#include "frontends/acp/request_params.hpp"
#include "frontends/acp/tool_updates.hpp"

namespace rein::acp {
namespace {

using json::Object;
using json::View;

/// What comes of a slash command, as Markdown. A call has its card, and an extension its note.
std::string report_of(const event::Response& response) {
  const Errand errand = response.request.errand;
  if (errand == Errand::call || errand == Errand::command) return {};
  if (errand == Errand::aside) return response.text;
  if (errand == Errand::diff)
    return response.text.empty() ? "No file has changed." : fenced(response.text, "diff");
  std::string report;
  for (const Item& item : response.items)
    report += fmt::format("- {}: {}\n", escaped(item.label), escaped(excerpt(item.detail, 500)));
  report += "\n" + escaped(response.text);
  return trim(report).empty() ? "There are none." : report;
}

}  // namespace

AcpSession::AcpSession(EditorSession opened, EditorConnection& editor)
    : opened_(std::move(opened)),
      editor_(editor),
      update_sender_(editor, session_.info(), opened_.show_hooks),
      choices_{session_.overview().state, opened_.loosest_mode} {}

void AcpSession::begin_end() { std::ignore = session_.send(command::Shutdown{}); }

Object AcpSession::menus() {
  const std::scoped_lock lock(mutex_);
  return {{"modes", choices_.modes()}, {"configOptions", choices_.options()}};
}

Result<> AcpSession::greet(const json::Value& id, Greeting greeting) {
  if (greeting == Greeting::with_history) {
    REIN_TRY(begin(Waiting::For::history, id, command::Request{Errand::messages}));
  } else {
    Object result = menus();
    if (greeting == Greeting::with_id) result["sessionId"] = session_.info().id;
    editor_.respond(id, result);
  }
  // Only now, since an editor drops the updates of a session that it does not know yet.
  if (follower_.joinable()) return {};
  follower_ = std::jthread(&AcpSession::follow, this);
  finder_ = std::jthread(std::bind_front(&AcpSession::find_models, this));
  return {};
}

Result<> AcpSession::begin(Waiting::For what, const json::Value& id, Command command,
                           command::Prompt typed) {
  std::string token;
  if (auto* request = std::get_if<command::Request>(&command))
    token = request->token = random_id(8);
  const std::scoped_lock lock(mutex_);
  REIN_TRY(session_.send(std::move(command)));
  waiting_.push_back({what, id, token, std::move(typed)});
  return {};
}

Result<> AcpSession::prompt(const json::Value& id, View params) {
  command::Prompt typed = REIN_TRY(prompt_from(params["prompt"], session_.info().cwd));
  std::unique_lock lock(mutex_);
  Command command = REIN_TRY(command_in(typed, opened_.commands, other_commands_));
  lock.unlock();
  if (std::holds_alternative<command::Clear>(command)) {
    REIN_TRY(session_.send(std::move(command)));
    update_sender_.update("agent_message_chunk",
                          {{"content", text_block("The conversation starts afresh.")}});
    finish({.id = id}, "end_turn");
    return {};
  }
  const Waiting::For what = std::holds_alternative<command::Prompt>(command) ? Waiting::For::run
                            : std::holds_alternative<command::Compact>(command)
                                ? Waiting::For::compaction
                                : Waiting::For::command;
  auto begun = begin(what, id, std::move(command), typed);
  if (begun || begun.error().cause != Cause::missing) return begun;
  return begin(Waiting::For::run, id, std::move(typed));
}

void AcpSession::cancel() {
  const std::scoped_lock lock(mutex_);
  for (Waiting& one : waiting_) one.cancelled = true;
  std::ignore = session_.send(command::Cancel{});
}

Result<> AcpSession::change_mode(std::string_view name) {
  const auto mode = from_name<Mode>(name);
  if (!mode && name != "plan")
    return misuse(fmt::format("there is no mode `{}`", excerpt(name, 40)),
                  "The modes are plan, ask, auto and yolo.");
  const std::scoped_lock lock(mutex_);
  if (mode) REIN_TRY(session_.send(command::SetMode{*mode}));
  return session_.send(command::SetPlanning{!mode});
}

Result<> AcpSession::set_mode(const json::Value& id, View params) {
  REIN_TRY(change_mode(params["modeId"].text()));
  editor_.respond(id, Object());
  return {};
}

Result<> AcpSession::set_option(const json::Value& id, View params) {
  const std::string_view option = params["configId"].text();
  const std::string value = params["value"].string();
  if (!is_among(option, "mode model") || value.empty())
    return misuse("the options are `mode` and `model`, and each takes a string");
  if (option == "mode") REIN_TRY(change_mode(value));
  std::unique_lock lock(mutex_);
  SessionMenus now = choices_;
  lock.unlock();
  if (option == "model" && value != now.model())
    return begin(Waiting::For::model, id, command::Request{Errand::model, value});
  now.state = session_.overview().state;
  editor_.respond(id, Object{{"configOptions", now.options()}});
  return {};
}

void AcpSession::follow() {
  const auto events = session_.attach(true);
  show_commands();
  while (const auto next = events->pop()) {
    update_sender_.tell(*next);
    std::visit(
        Match{[&](const event::UserPromptSubmit& prompt) {
                if (!prompt.queued) begin_run(prompt.text, prompt.by);
              },
              [&](const event::PromptTaken& prompt) { begin_run(prompt.text, prompt.by); },
              [&](const event::TurnStart& start) { step_ = start.step; },
              [&](const event::RunEnd& end) { end_run(end); },
              [&](const event::Response& response) { end_request(response); },
              [&](const event::PostCompact&) {
                if (const auto waiting = running_ ? std::nullopt : take(Waiting::For::compaction))
                  finish(*waiting, "end_turn");
              },
              [&](const event::Ask& ask) { questions_.put(ask); },
              [&](const event::AskResolved& resolved) { questions_.close(resolved.answer); },
              [&](const event::State& state) { show_state(state); },
              [&](const event::Commands& now) {
                {
                  const std::scoped_lock lock(mutex_);
                  other_commands_ = now.items;
                }
                show_commands();
              },
              [](const auto&) {}},
        next->event);
  }
  const std::scoped_lock lock(mutex_);
  for (const Waiting& one : std::exchange(waiting_, {}))
    editor_.respond(one.id, fail("the session has ended"));
}

std::optional<AcpSession::Waiting> AcpSession::take(Waiting::For what, const std::string& token) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      waiting_, [&](const Waiting& one) { return one.what == what && one.token == token; });
  if (found == waiting_.end()) return std::nullopt;
  Waiting taken = std::move(*found);
  waiting_.erase(found);
  return taken;
}

void AcpSession::finish(const Waiting& waiting, const Result<std::string_view>& reason) {
  if (!reason && !waiting.cancelled)
    return editor_.respond(waiting.id, fail(reason.error().text()));
  editor_.respond(waiting.id, Object{{"stopReason", waiting.cancelled ? "cancelled" : *reason}});
}

void AcpSession::begin_run(const std::string& text, const std::string& by) {
  if (!std::exchange(running_, true)) foreign_ = !by.empty();
  if (!by.empty()) update_sender_.say(escaped(fmt::format("From {}: {}", by, text)));
}

void AcpSession::end_run(const event::RunEnd& end) {
  running_ = false;
  const std::size_t steps = std::exchange(step_, 0);
  Result<std::string_view> reason = "end_turn";
  if (end.status == RunStatus::failed) reason = std::unexpected(end.why);
  if (end.status == RunStatus::cancelled) reason = "cancelled";
  if (end.status == RunStatus::unfinished && steps >= opened_.max_turns)
    reason = "max_turn_requests";
  // To an editor that also means that the prompt is not in the history.
  if (end.status == RunStatus::blocked && steps == 0) reason = "refusal";
  if (const auto waiting = foreign_ ? std::nullopt : take(Waiting::For::run))
    finish(*waiting, reason);
  else if (!reason)
    update_sender_.say(escaped("rein: " + reason.error().text()));
}

void AcpSession::end_request(const event::Response& response) {
  const std::string& token = response.request.token;
  if (auto waiting = take(Waiting::For::command, token))
    return end_command(std::move(*waiting), response);
  auto waiting = take(Waiting::For::history, token);
  if (!waiting) waiting = take(Waiting::For::model, token);
  if (!waiting) return;
  if (!response.error.message.empty())
    return editor_.respond(waiting->id, std::unexpected(response.error));
  if (waiting->what == Waiting::For::history) {
    update_sender_.replay(response.entries);
    editor_.respond(waiting->id, menus());
    return show_commands();
  }
  const std::scoped_lock lock(mutex_);
  choices_.picked_model = response.request.text;
  editor_.respond(waiting->id, Object{{"configOptions", choices_.options()}});
}

void AcpSession::end_command(Waiting waiting, const event::Response& response) {
  if (response.error.cause == Cause::cancelled) return finish(waiting, "cancelled");
  if (response.request.errand == Errand::command && response.error.cause == Cause::missing &&
      !waiting.cancelled && begin(Waiting::For::run, waiting.id, std::move(waiting.typed)))
    return;
  const bool failed = !response.error.message.empty();
  update_sender_.say(failed ? escaped("rein: " + response.error.text()) : report_of(response));
  if (failed || !running_ || response.request.errand != Errand::command)
    return finish(waiting, "end_turn");
  // It has sent a prompt, and the editor's turn lasts as long as that.
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({.id = std::move(waiting.id), .cancelled = waiting.cancelled});
}

void AcpSession::show_state(const event::State& state) {
  const std::scoped_lock lock(mutex_);
  const SessionMenus before = choices_;
  choices_.state = state;
  if (choices_.mode() != before.mode())
    update_sender_.update("current_mode_update", {{"currentModeId", choices_.mode()}});
  if (choices_.mode() != before.mode() || choices_.model() != before.model())
    update_sender_.update("config_option_update", {{"configOptions", choices_.options()}});
  if (state.context_tokens == before.state.context_tokens && state.window == before.state.window)
    return;
  Object usage{{"used", state.context_tokens}, {"size", state.window}};
  if (const auto cost = session_.overview().usage.cost)
    usage["cost"] = Object{{"amount", *cost}, {"currency", "USD"}};
  update_sender_.update("usage_update", std::move(usage));
}

void AcpSession::show_commands() {
  const std::scoped_lock lock(mutex_);
  update_sender_.update("available_commands_update",
                        {{"availableCommands", command_menu(opened_.commands, other_commands_)}});
}

/// On a thread of its own, so that a slow service holds no prompt up.
void AcpSession::find_models(const std::stop_token& stop) {
  auto found = opened_.models(stop);
  if (!found || found->empty() || stop.stop_requested()) return;
  const std::scoped_lock lock(mutex_);
  choices_.models = std::move(*found);
  update_sender_.update("config_option_update", {{"configOptions", choices_.options()}});
}

}  // namespace rein::acp
