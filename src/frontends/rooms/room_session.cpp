// The part of Room that exchanges commands and events with the session.

#include "api/event_reader.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "frontends/rooms/room.hpp"

namespace rein::rooms {
namespace {

using json::View;

constexpr std::size_t most_context = 2000;
constexpr std::size_t longest_shown = 16 * limits::kib;
constexpr std::size_t most_waiting = 3;

/// Only these events leave the machine. Notices and the results of the owner's commands may hold
/// anything, such as an invitation.
constexpr std::string_view shared_events =
    "user_prompt_submit prompt_taken turn_start text_delta reasoning_delta assistant_message "
    "turn_end tool_call "
    "permission_decision tool_progress tool_result ask_resolved run_end";

void shorten(json::Value& value) {
  if (value.is_string() && value.get_string().size() > longest_shown)
    value = cut_middle(value.get_string(), longest_shown);
  if (auto* items = value.if_array()) {
    items->erase(std::remove_if(items->begin(), items->end(),
                                [](View one) { return one["type"].text() == "image"; }),
                 items->end());
    std::ranges::for_each(*items, shorten);
  }
  if (auto* members = value.if_object())
    for (auto& member : *members) shorten(member.value());
}

json::Object for_members(View frame) {
  json::Object shared = frame.members();
  for (const char* key : {"cwd", "session_id", "command_id"}) shared.stable_erase(key);
  return shared;
}

/// Questions without a tool call concern the machine (a download, a host, an undo), so the owner
/// decides.
bool is_for_owner(const event::Ask& ask) {
  return ask.guarded || (ask.kind == AskKind::permission && ask.tool_id.empty());
}

}  // namespace

void Room::read_session() {
  while (const auto frame = link_.next(never, {})) {
    const std::scoped_lock lock(mutex_);
    if (!closed_)
      View(*frame)["type"].text() == "event" ? take_event(*frame) : take_response(*frame);
    send_next_turn();
  }
}

void Room::take_response(View frame) {
  for (const View standing : frame["standing"].items()) take_event(standing);
  if (report_command(frame) || frame["ok"].is_true()) return;
  const bool own = turn_ && turn_->id == frame["id"].text();
  const Member* asker = own ? members_.with(turn_->fingerprint) : nullptr;
  if (own) turn_.reset();
  note(fmt::format("{}{}", asker != nullptr ? "no answer for " + asker->name + ": " : "",
                   frame["error"].text()),
       Level::warn);
}

void Room::take_event(View frame) {
  const std::optional<Numbered> next = from_frame(frame);
  if (!next) return;
  if (shell_) shell_->show(next->event);
  const std::string id = frame["command_id"].string();
  const auto forget_ask = [&](std::string_view ask_id) {
    std::erase_if(asks_,
                  [&](const json::Object& one) { return View(one.at("ask_id")).text() == ask_id; });
  };
  const bool own = turn_ && turn_->id == id;
  const auto begin = [&] {
    running_ = true;
    if (own) turn_->begun = true;
  };
  const auto unqueue = [&] { queued_prompts_ -= queued_prompts_ > 0 ? 1 : 0; };
  const auto end_if = [&](bool over) {
    if (over) turn_.reset();
  };
  std::visit(
      Match{[&](const event::State& state) { state_ = state; },
            [&](const event::Ask& ask) {
              forget_ask(ask.id);
              json::Object& shared = asks_.emplace_back(for_members(frame));
              shared["for_owner"] = is_for_owner(ask);
              const bool of_task = turn_ && turn_->begun && !ask.tool_id.empty() &&
                                   (ask.agent.empty() || member_limits_->is_the_tasks(ask.agent));
              if (const Member* asker = of_task ? asker_of(*turn_) : nullptr)
                shared["task_of"] = asker->name;
            },
            [&](const event::AskResolved& resolved) { forget_ask(resolved.answer.ask_id); },
            [&](const event::UserPromptSubmit& prompt) {
              prompt.queued ? void(++queued_prompts_) : begin();
            },
            [&](const event::PromptTaken&) {
              unqueue();
              begin();
            },
            [&](const event::PromptWithdrawn&) {
              unqueue();
              end_if(own);
            },
            [&](const event::Response& response) { end_if(own && response.error.message.empty()); },
            [&](const event::AssistantText& reply) {
              if (!trim(reply.text).empty()) chat_.add(state_.model, reply.text);
            },
            [&](const event::RunEnd&) {
              running_ = false;
              end_if(own);
            },
            [](const auto&) {}},
      next->event);
  const std::string_view name = name_of(next->event);
  // Members already saw the room's prompts as chat, and a queued prompt is shown when it starts.
  const bool seen_as_chat = id.starts_with(room_prefix) && name != "run_end";
  if (is_among(name, shared_events) && !seen_as_chat && !frame["queued"].is_true()) {
    json::Value shared = for_members(frame);
    shorten(shared);
    json::Object message{{"type", "event"}, {"from", state_.model}, {"event", std::move(shared)}};
    is_live(next->event) ? handshakes_.send_to_all(message) : post(std::move(message));
  }
  if (is_among(name, "state ask ask_resolved")) publish();
}

/// Sends a command to the session, and returns the command's id.
std::string Room::tell_session(const std::string& by, json::Object frame) {
  std::string id = std::string(room_prefix) + random_id(12);
  json::merge(frame, {{"id", id}, {"by", by}});
  if (const auto sent = link_.send(frame); !sent) note(sent.error().text(), Level::warn);
  return id;
}

Room::CommandReply Room::run_session_command(const Member& member, std::string_view line) {
  const std::string id = random_id(12);
  REIN_TRY(
      link_.send({{"type", "command"}, {"text", line}, {"id", id}, {"by", member.signature()}}));
  command_senders_[id] = member.fingerprint;
  return "";
}

/// Only the owner who gave a command gets its result, since that may hold anything.
bool Room::report_command(View response) {
  const auto sender = command_senders_.extract(response["id"].string());
  if (!sender) return false;
  const bool ok = response["ok"].is_true();
  const std::string text = cut_middle(response[ok ? "text" : "error"].text(), longest_shown);
  if (const Member* member = members_.with(sender.mapped());
      member != nullptr && member->may(Right::owner) && !text.empty())
    handshakes_.send_to(member->fingerprint, {{"type", "note"}, {"text", text}});
  return true;
}

void Room::send_next_turn() {
  if (closed_ || state_.busy || running_ || queued_prompts_ > 0) return;
  if (turn_ || waiting_.empty()) return;
  turn_ = std::move(waiting_.front());
  waiting_.pop_front();
  turn_->id = tell_session(asker_of(*turn_)->signature(),
                           {{"type", turn_->acts ? "prompt" : "advice"}, {"text", turn_->text}});
}

/// Returns null if the member has been removed, which cannot be so for a waiting turn.
Member* Room::asker_of(const Turn& turn) {
  return turn.fingerprint.empty() ? &owner_ : members_.with(turn.fingerprint);
}

/// Cancels by id, since the session may have the owner's own prompts before or after this turn.
void Room::cancel_turn(const std::string& by) {
  if (turn_ && !std::exchange(turn_->cancelled, true))
    tell_session(by, {{"type", "cancel"}, {"command_id", turn_->id}});
}

void Room::stop_agent(const Member& member) {
  waiting_.clear();
  cancel_turn(member.signature());  // A queued request would survive the plain cancel below.
  tell_session(member.signature(), {{"type", "cancel"}});
}

Room::CommandReply Room::ask_agent(Member& member, std::string_view text) {
  const bool acts = text.starts_with('!');
  const std::string_view words = trim(text.substr(acts ? 1 : 0));
  if (words.empty()) return fail("Write it as /ai QUESTION, or /ai !TASK");
  if (!agent_on_) return fail("the owner has stopped the agent");
  if (std::ranges::count(waiting_, member.fingerprint, &Turn::fingerprint) >=
      std::ptrdiff_t{most_waiting})
    return fail(fmt::format("you have {} waiting already", plural(most_waiting, "prompt")));
  const bool allowed = acts && member.may(Right::act);
  const std::size_t tokens =
      state_.window == 0 ? most_context : std::min(most_context, state_.window / 4);
  say(member, fmt::format("/ai {}", text));
  waiting_.emplace_back(member.fingerprint, allowed,
                        allowed ? chat_.task(words) : chat_.question(member.name, words, tokens));
  chat_.add(member.name, words);
  send_next_turn();
  return acts && !allowed ? "You do not have the right `act`, so the agent only advises." : "";
}

Room::CommandReply Room::answer(const Member& member, View message) {
  const auto open = std::ranges::find_if(asks_, [&](const json::Object& one) {
    return one.at("ask_id") == message["ask_id"].value();
  });
  if (open == asks_.end()) return fail("that question is no longer open");
  const json::Value shared(*open);
  const event::Ask ask = ask_in(shared);
  const bool own_question = ask.kind == AskKind::question && has_turn(member) &&
                            View(shared)["task_of"].text() == member.name;
  if (!member.may(Right::approve) && !own_question)
    return fail("you do not have the right `approve`", "The owner can /grant it.");
  const auto decision = from_name<Decision>(message["decision"].text());
  if (!decision && !message["decision"].text().empty())
    return fail("the decisions are allow, always and deny");
  if (decision != Decision::deny && was_sent_before_panic(message)) return panic_rejection();
  if (!member.may(Right::owner) &&
      (decision == Decision::always || (is_for_owner(ask) && decision == Decision::allow)))
    return fail("only the owner can allow that");
  if (!decision && ask.kind == AskKind::permission)
    return fail("an approval needs a decision", "Use /allow or /deny.");
  if (!decision && trim(message["text"].text()).empty())
    return fail("an answer needs a decision or words");
  json::Object frame{{"type", "answer"},
                     {"ask_id", ask.id},
                     {"text", cut_middle(message["text"].text(), longest_shown)}};
  if (decision) frame["decision"] = name_of(*decision);
  tell_session(member.signature(), std::move(frame));
  return "";
}

Room::CommandReply Room::cancel(Member& member, std::string_view /*rest*/) {
  const bool withdrew = std::erase_if(waiting_, [&](const Turn& one) {
                          return one.fingerprint == member.fingerprint;
                        }) > 0;
  if (has_turn(member))
    cancel_turn(member.signature());
  else if (member.may(Right::owner) && !withdrew)
    tell_session(member.signature(), {{"type", "cancel"}});
  else if (!withdrew)
    return fail("only the owner, or whoever gave the task, can cancel it");
  return "";
}

Room::CommandReply Room::control_agent(Member& member, std::string_view rest) {
  if (rest.empty()) return fail("Write it as /agent start, /agent stop or /agent MODEL");
  agent_on_ = lower(rest) != "stop";
  const bool switches = agent_on_ && lower(rest) != "start";
  if (switches) tell_session(member.signature(), {{"type", "set_model"}, {"model", rest}});
  if (!agent_on_) stop_agent(member);
  note(fmt::format("{} {} the agent", member.name,
                   switches    ? "switches"
                   : agent_on_ ? "has started"
                               : "has stopped") +
       (switches ? fmt::format(" to {}", rest) : ""));
  publish();
  return "";
}

}  // namespace rein::rooms
