#include "frontends/acp/acp_session.hpp"

#include "base/random_id.hpp"
#include "base/text.hpp"
#include "frontends/acp/request_params.hpp"
#include "frontends/acp/tool_updates.hpp"

namespace rein::acp {
namespace {

using json::Object;
using json::View;

/// Zed applies its saved default model only if the response to `session/new` lists that model.
constexpr Duration wait_for_models = std::chrono::seconds(3);

/// Zed registers a new session some time after it has read the response, and drops the updates that
/// come earlier. So updates start a little later, and the menus are repeated.
constexpr Duration wait_for_registration = std::chrono::milliseconds(250);
constexpr Duration repeat_menus_after = std::chrono::seconds(2);

std::string as_markdown(const CommandResult& result) {
  if (result.view == ResultView::none) return {};
  std::string text;
  for (const Item& item : result.items) {
    const bool shows_key = result.view == ResultView::choices && item.key != item.label;
    text += fmt::format("- {}{}: {}\n", shows_key ? escaped(item.key) + " " : "",
                        escaped(item.label), escaped(excerpt(item.detail, 500)));
  }
  if (result.view == ResultView::markdown)
    text += result.text;
  else if (result.view == ResultView::diff || result.view == ResultView::verbatim)
    text += result.text.empty()
                ? ""
                : fenced(result.text, result.view == ResultView::diff ? "diff" : "");
  else
    text += "\n" + escaped(result.text);
  return fmt::format("{}\n\n{}", trim(text), escaped(result.note));
}

}  // namespace

AcpSession::AcpSession(EditorSession opened, EditorConnection& editor)
    : opened_(std::move(opened)),
      editor_(editor),
      update_sender_(editor, session_.info(), opened_.show_hooks),
      choices_{session_.overview().state, opened_.loosest_mode, opened_.profiles} {}

void AcpSession::begin_end() { std::ignore = session_.send(command::Shutdown{}); }

Object AcpSession::menus() {
  const std::scoped_lock lock(mutex_);
  return {{"modes", choices_.modes()}, {"configOptions", choices_.options()}};
}

Result<> AcpSession::greet(const json::Value& id, Greeting greeting) {
  if (!events_) {
    events_ = session_.attach(true);  // This starts the extensions, which may serve models.
    finder_ = std::jthread(std::bind_front(&AcpSession::find_models, this));
    std::unique_lock lock(mutex_);
    models_late_ = !changed_.wait_for(lock, wait_for_models, [&] { return models_found_; });
  }
  if (greeting == Greeting::with_history) {
    REIN_TRY(begin({Waiting::For::history, id},
                   command::Request{command::LoadHistory{}, {.name = "messages"}}));
  } else {
    Object result = menus();
    if (greeting == Greeting::with_id) result["sessionId"] = session_.info().id;
    editor_.respond(id, result);
  }
  if (const std::scoped_lock lock(mutex_); std::exchange(greeted_, true)) return {};
  changed_.notify_all();
  follower_ = std::jthread(&AcpSession::follow, this, greeting == Greeting::with_id);
  if (greeting == Greeting::with_id)
    repeater_ = std::jthread([this](const std::stop_token& stop) {
      // The second time is for an editor that was busy for longer still.
      for (const Duration wait : {repeat_menus_after, Duration(std::chrono::days(365))}) {
        const bool prompted = await_prompt(wait, stop);
        if (stop.stop_requested()) return;
        show_commands();
        show_options();
        if (prompted) return;
      }
    });
  return {};
}

bool AcpSession::await_prompt(Duration wait, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, stop, wait, [&] { return prompted_; });
}

Result<> AcpSession::begin(Waiting waiting, Command command) {
  const std::string id = random_id(12);
  if (auto* prompt = std::get_if<command::Prompt>(&command)) prompt->command_id = id;
  if (auto* request = std::get_if<command::Request>(&command))
    request->id.token = request->id.command_id = id;
  const std::scoped_lock lock(mutex_);
  REIN_TRY(session_.send(std::move(command)));
  waiting_[id] = std::move(waiting);
  return {};
}

Result<> AcpSession::prompt(const json::Value& id, View params) {
  if (const std::scoped_lock lock(mutex_); !std::exchange(prompted_, true)) changed_.notify_all();
  command::Prompt typed = REIN_TRY(prompt_from(params["prompt"], session_.info().cwd));
  if (!is_slash_command(typed.text)) return begin({.id = id}, std::move(typed));
  return begin({.id = id}, command::Request{command::Slash{.text = std::move(typed.text),
                                                           .images = std::move(typed.images),
                                                           .or_prompt = true}});
}

void AcpSession::cancel() {
  const std::scoped_lock lock(mutex_);
  for (auto& [command_id, one] : waiting_) one.cancelled = true;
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
    return begin({Waiting::For::model, id, value},
                 command::Request{command::Slash{"/model " + value}});
  now.state = session_.overview().state;
  editor_.respond(id, Object{{"configOptions", now.options()}});
  return {};
}

void AcpSession::follow(bool is_new) {
  if (is_new) await_prompt(wait_for_registration, {});
  show_commands();
  while (const auto next = events_->pop()) {
    update_sender_.tell(*next);
    std::visit(
        Match{[&](const event::UserPromptSubmit& prompt) {
                if (!prompt.queued) show_prompt(prompt.text, prompt.by);
              },
              [&](const event::PromptTaken& prompt) { show_prompt(prompt.text, prompt.by); },
              [&](const event::TurnStart& start) { step_ = start.step; },
              [&](const event::TurnEnd& end) { reply_was_cut_ = end.stop == StopReason::length; },
              [&](const event::RunEnd& end) { end_run(end); },
              [&](const event::Response& response) { end_request(response); },
              [&](const event::PromptWithdrawn& withdrawn) {
                if (const auto waiting = take(withdrawn.prompt.command_id))
                  finish(*waiting, "cancelled");
              },
              [&](const event::Ask& ask) { questions_.put(ask); },
              [&](const event::AskResolved& resolved) { questions_.close(resolved.answer); },
              [&](const event::State& state) { show_state(state); },
              [&](const event::Commands&) { show_commands(); }, [](const auto&) {}},
        next->event);
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [command_id, one] : std::exchange(waiting_, {}))
    editor_.respond(one.id, fail("the session has ended"));
}

std::optional<AcpSession::Waiting> AcpSession::take(const std::string& command_id) {
  const std::scoped_lock lock(mutex_);
  auto found = waiting_.extract(command_id);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

void AcpSession::finish(const Waiting& waiting, const Result<std::string_view>& reason) {
  if (!reason && !waiting.cancelled)
    return editor_.respond(waiting.id, fail(reason.error().text()));
  editor_.respond(waiting.id, Object{{"stopReason", waiting.cancelled ? "cancelled" : *reason}});
}

void AcpSession::show_prompt(const std::string& text, const std::string& by) {
  if (!by.empty()) update_sender_.say(escaped(fmt::format("From {}: {}", by, text)));
}

void AcpSession::end_run(const event::RunEnd& end) {
  const std::size_t steps = std::exchange(step_, 0);
  Result<std::string_view> reason = "end_turn";
  if (end.status == RunStatus::failed) reason = std::unexpected(end.why);
  if (end.status == RunStatus::cancelled) reason = "cancelled";
  if (std::exchange(reply_was_cut_, false) && end.status == RunStatus::unfinished)
    reason = "max_tokens";
  if (end.status == RunStatus::unfinished && steps >= opened_.max_turns)
    reason = "max_turn_requests";
  // To an editor, `refusal` also means that the prompt is not in the history.
  if (end.status == RunStatus::blocked && steps == 0) reason = "refusal";
  if (const auto waiting = take(end.command_id))
    finish(*waiting, reason);
  else if (!reason)
    update_sender_.say(escaped("rein: " + reason.error().text()));
}

void AcpSession::end_request(const event::Response& response) {
  const bool failed = !response.error.message.empty();
  if (response.prompted) {  // The editor's turn lasts until that prompt's run has ended.
    if (response.result.changes_session()) update_sender_.say(as_markdown(response.result));
    return;
  }
  if (response.id.name == "model" && response.result.changes_session()) {
    const std::scoped_lock lock(mutex_);
    choices_.picked_model.clear();  // A slash command may have picked another.
  }
  const auto waiting = take(response.id.command_id);
  if (!waiting) return;
  if (waiting->what == Waiting::For::prompt) {
    if (response.error.cause == Cause::cancelled) return finish(*waiting, "cancelled");
    update_sender_.say(failed ? escaped("rein: " + response.error.text())
                              : as_markdown(response.result));
    return finish(*waiting, "end_turn");
  }
  if (failed) return editor_.respond(waiting->id, std::unexpected(response.error));
  if (waiting->what == Waiting::For::history) {
    update_sender_.replay(response.result.entries);
    editor_.respond(waiting->id, menus());
    return show_commands();
  }
  const std::scoped_lock lock(mutex_);
  choices_.picked_model = waiting->model;
  editor_.respond(waiting->id, Object{{"configOptions", choices_.options()}});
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
  update_sender_.update("available_commands_update",
                        {{"availableCommands", command_menu(session_.commands())}});
}

void AcpSession::show_options() {
  const std::scoped_lock lock(mutex_);
  update_sender_.update("config_option_update", {{"configOptions", choices_.options()}});
}

/// Runs on its own thread, so that a slow service does not delay prompts.
void AcpSession::find_models(const std::stop_token& stop) {
  auto found = opened_.models(stop);
  std::unique_lock lock(mutex_);
  if (found) choices_.models = std::move(*found);
  models_found_ = true;
  changed_.notify_all();
  if (!found || !models_late_ || !changed_.wait(lock, stop, [&] { return greeted_; })) return;
  lock.unlock();
  show_options();
}

}  // namespace rein::acp
