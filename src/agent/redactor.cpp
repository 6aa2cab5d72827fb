#include "agent/redactor.hpp"

#include "base/utf8.hpp"

namespace rein::agent {

std::string Redactor::clean(std::string_view text) const {
  return secrets_.redact(utf8::repair(text));
}

MessagePtr Redactor::clean(MessagePtr message) const {
  const auto holds_secret = [&](const auto& one) { return secrets_.appear_in(one.text); };
  if (std::holds_alternative<AssistantMessage>(*message) || !std::visit(holds_secret, *message))
    return message;
  Message copy = *message;
  if (auto* user = std::get_if<UserMessage>(&copy); user != nullptr && user->typed > 0)
    user->typed = clean(user->as_typed()).size();
  std::visit([&](auto& one) { hide(one.text); }, copy);
  return share(std::move(copy));
}

std::shared_ptr<const Preamble> Redactor::clean(std::shared_ptr<const Preamble> preamble) const {
  if (!secrets_.appear_in(preamble->system)) return preamble;
  auto copy = std::make_shared<Preamble>(*preamble);
  hide(copy->system);
  return copy;
}

void Redactor::clean_event(Event& event) const {
  std::visit(
      Match{[&](event::Response& one) {
              hide(one.error);
              hide(one.result);
            },
            [&](event::TurnEnd& one) { hide(one.error); },
            [&](event::ConfirmationRequested& one) { hide(one.preview); },
            [&](event::PermissionDecision& one) { hide(one.reason); },
            [&](event::ToolProgress& one) { hide(one.text); },
            [&](event::CallEnded& one) { hide(one.diff); },
            [&](event::PostCompact& one) { hide(one.error); },
            [&](event::Nudge& one) { hide(one.text); },
            [&](event::Notice& one) { hide(one.message); },
            [&](event::Note& one) { hide(one.message); },
            [&](event::Panel& one) {
              hide(one.title);
              for (std::string& line : one.lines) hide(line);
              hide(one.footer);
            },
            [&](event::SubagentStop& one) { hide(one.error); },
            [&](event::Ask& one) { hide(one.prompt); }, [&](event::RunEnd& one) { hide(one.why); },
            // The others hold the model's words, a cleaned prompt or a cleaned result.
            [](auto&) {}},
      event);
}

void Redactor::hide_keys(AssistantMessage& reply) const {
  reply.text = keys_.redact(std::move(reply.text));
  reply.reasoning = keys_.redact(std::move(reply.reasoning));
  for (ToolCall& call : reply.calls) hide_keys(call);
}

void Redactor::hide_keys(ToolCall& call) const {
  call.arguments = keys_.redact(std::move(call.arguments));
}

void Redactor::hide(std::string& text) const { text = secrets_.redact(std::move(text)); }

void Redactor::hide(Error& error) const {
  hide(error.message);
  hide(error.hint);
}

void Redactor::hide(json::Value& value) const {
  if (const auto* text = value.if_string()) value = clean(*text);
  if (auto* items = value.if_array())
    for (json::Value& item : *items) hide(item);
  if (auto* members = value.if_object())
    for (auto& member : *members) hide(member.value());
}

void Redactor::hide(CommandResult& result) const {
  hide(result.text);
  hide(result.note);
  for (Item& item : result.items) {
    hide(item.label);
    hide(item.detail);
  }
  for (auto& member : result.data) hide(member.value());
}

}  // namespace rein::agent
