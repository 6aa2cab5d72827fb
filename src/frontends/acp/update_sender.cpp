#include "frontends/acp/update_sender.hpp"

#include "base/term/ansi_text.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "frontends/acp/tool_updates.hpp"

namespace rein::acp {
namespace {

using json::Object;

constexpr std::size_t live_output = 4000;

/// Ids are unique only within one agent.
std::string card_id(const std::string& agent, const std::string& call_id) {
  return agent.empty() ? call_id : agent + "/" + call_id;
}

using term::without_colours;

json::Array only(Object item) { return json::Array(1, std::move(item)); }

}  // namespace

void UpdateSender::update(std::string_view kind, Object fields) const {
  fields["sessionUpdate"] = kind;
  editor_.send(framing::jsonrpc::notification(
      "session/update", {{"sessionId", session_.id}, {"update", std::move(fields)}}));
}

void UpdateSender::stream(std::string_view kind, std::string_view text) {
  if (text.empty()) return;
  mid_paragraph_ = kind == "agent_message_chunk" && !text.ends_with("\n\n");
  update(kind, {{"content", text_block(text)}});
}

void UpdateSender::say(std::string_view markdown) {
  if (trim(markdown).empty()) return;
  stream("agent_message_chunk",
         fmt::format("{}{}\n\n", mid_paragraph_ ? "\n\n" : "", trim(markdown)));
}

void UpdateSender::notice(Level level, std::string_view text) {
  if (!editor_.abilities().notices) return say(escaped(fmt::format("rein: {}", text)));
  update("notice",
         {{"severity", level == Level::warn ? "warning" : name_of(level)}, {"title", text}});
}

void UpdateSender::begin_call(const std::string& id, const ToolCall& call) {
  mid_paragraph_ = false;
  running_[id] = {call};
  Object card = card_for(id, call, session_.cwd);
  card["status"] = "pending";
  update("tool_call", std::move(card));
}

void UpdateSender::end_call(const std::string& id, const ToolCall& call, const ToolResult& result,
                            std::string_view diff) {
  const bool completed = result.status == Status::completed;
  Object card = card_for(id, call, session_.cwd);
  card["status"] = completed ? "completed" : "failed";
  card["content"] = outcome_of(call, result, diff, session_.cwd);
  update("tool_call_update", std::move(card));
  if (completed && call.name == "todo") update("plan", {{"entries", plan_of(call)}});
  running_.erase(id);
}

void UpdateSender::show_progress(const std::string& id, std::string_view text) {
  const auto found = running_.find(id);
  if (found == running_.end()) return;
  std::string& output = found->second.output;
  output = std::string(utf8::tail(output.append(text), live_output));
  update("tool_call_update", {{"toolCallId", id}, {"content", only(card_text(fenced(output)))}});
}

/// Reports failures that the model's last reply may have left out.
void UpdateSender::end_run(const event::RunEnd& end) {
  std::string report;
  if (end.status == RunStatus::unfinished || end.status == RunStatus::blocked)
    report = fmt::format("{}: {}\n\n", name_of(end.status), end.why.text());
  if (!end.evidence.failed_commands.empty())
    report += "Commands that failed: " + some_of(end.evidence.failed_commands, 5, 80);
  if (!report.empty()) say(escaped("rein: " + report));
  mid_paragraph_ = false;
}

void UpdateSender::tell(const Numbered& next) {
  const auto id = [&](const ToolCall& call) { return card_id(next.agent, call.id); };
  std::visit(
      Match{[&](const event::TurnStart&) {
              streamed_ = false;
              if (mid_paragraph_) stream("agent_message_chunk", "\n\n");
            },
            [&](const event::TextDelta& delta) {
              streamed_ = true;
              stream("agent_message_chunk", delta.text);
            },
            [&](const event::AssistantText& whole) {
              if (!streamed_) stream("agent_message_chunk", whole.text);
            },
            [&](const event::ReasoningDelta& delta) { stream("agent_thought_chunk", delta.text); },
            [&](const event::CallProposed& proposed) {
              begin_call(id(proposed.call), proposed.call);
            },
            [&](const event::ConfirmationRequested& asked) {
              running_[id(asked.call)] = {asked.call, asked.preview};
            },
            [&](const event::PermissionDecision& decided) {
              if (decided.decision == Approval::approved)
                update("tool_call_update",
                       {{"toolCallId", id(decided.call)}, {"status", "in_progress"}});
            },
            [&](const event::ToolProgress& progress) {
              show_progress(progress.tool_id, progress.text);
            },
            [&](const event::CallEnded& ended) {
              end_call(id(ended.call), ended.call, *ended.result, ended.diff);
            },
            [&](const event::PostCompact& done) {
              if (done.status != Status::cancelled)
                notice(done.error.empty() ? Level::info : Level::warn,
                       done.error.empty() ? "the history was compacted" : done.error);
            },
            [&](const event::HookRan& hook) {
              if (show_hooks_)
                notice(Level::info, fmt::format("{} {}: {}", hook.event, hook.name, hook.action));
            },
            [&](const event::Notice& said) { notice(said.level, said.message); },
            [&](const event::Note& note) { say(fenced(without_colours(note.message))); },
            [&](const event::Typed& typed) { say(fenced(typed.text)); },
            [&](const event::Panel& panel) {
              if (panel.open)
                say(fenced(panel.title + '\n' + without_colours(join(panel.lines, "\n"))));
            },
            [&](const event::RunEnd& end) { end_run(end); }, [](const auto&) {}},
      next.event);
}

void UpdateSender::replay(const std::vector<Entry>& entries) {
  std::map<std::string, ToolCall> open;
  const Match show{[&](const UserMessage& user) {
                     if (!user.by_user()) return;
                     stream("user_message_chunk", user.as_typed());
                     for (const Image& image : user.images)
                       update("user_message_chunk", {{"content", image_block(image)}});
                   },
                   [&](const AssistantMessage& reply) {
                     if (mid_paragraph_) stream("agent_message_chunk", "\n\n");
                     stream("agent_thought_chunk", reply.reasoning);
                     stream("agent_message_chunk", reply.text);
                     for (const ToolCall& call : reply.calls)
                       begin_call(call.id, open[call.id] = call);
                   },
                   [&](const ToolResult& result) {
                     if (const auto call = open.extract(result.call_id))
                       end_call(call.key(), call.mapped(), result, {});
                   }};
  for (const Entry& entry : entries)
    if (const auto* message = std::get_if<MessagePtr>(&entry)) std::visit(show, **message);
  for (const auto& [id, call] : open)
    end_call(id, call, {.status = Status::cancelled, .text = "[interrupted]"}, {});
  mid_paragraph_ = false;
}

Object UpdateSender::open_card(const event::Ask& ask) {
  const std::string id = card_id(ask.agent, ask.tool_id);
  const auto found = running_.find(id);
  if (found != running_.end() && found->second.preview) {
    const ToolCall& call = found->second.call;
    const std::string preview = *std::exchange(found->second.preview, {});
    json::Array content = changes_of(call, preview, session_.cwd);
    // The question starts with the preview, which a diff shows better.
    const std::size_t shown = content.empty() ? 0 : trim(preview).size();
    content.emplace_back(card_text(fenced(trim(std::string_view(ask.prompt).substr(shown)))));
    Object card = card_for(id, call, session_.cwd);
    card["content"] = std::move(content);
    return card;
  }
  const bool plan = ask.kind == AskKind::plan;
  const std::string who = ask.from.empty() ? "rein" : ask.from;
  Object card{
      {"toolCallId", ask.id},
      {"title", plan ? "Accept this plan?" : escaped(excerpt(who + " asks: " + ask.prompt, 200))},
      {"kind", plan ? "switch_mode" : "other"},
      {"status", "pending"},
      {"content", only(card_text(plan ? ask.prompt : fenced(ask.prompt)))}};
  own_cards_.insert(ask.id);
  update("tool_call", card);
  return card;
}

void UpdateSender::close_card(const command::Answer& answer) {
  if (own_cards_.erase(answer.ask_id) > 0)
    update("tool_call_update",
           {{"toolCallId", answer.ask_id},
            {"status", answer.decision == Decision::deny ? "failed" : "completed"}});
}

}  // namespace rein::acp
