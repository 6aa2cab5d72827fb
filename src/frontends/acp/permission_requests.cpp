#include "frontends/acp/permission_requests.hpp"

#include "base/text.hpp"
#include "frontends/acp/tool_updates.hpp"

namespace rein::acp {
namespace {

using json::Object;
using json::View;

constexpr const char* by_editor = "editor";

Object option(std::string_view id, std::string_view name, std::string_view kind) {
  return {{"optionId", id}, {"name", name}, {"kind", kind}};
}

json::Array options_for(const event::Ask& ask) {
  json::Array all;
  if (ask.kind == AskKind::question) {
    for (const std::string& choice : ask.choices)
      all.emplace_back(option(std::to_string(all.size()), choice, "allow_once"));
    all.emplace_back(option("deny", "None of these", "reject_once"));
    return all;
  }
  const bool plan = ask.kind == AskKind::plan;
  all.emplace_back(option("allow", plan ? "Accept" : "Allow", "allow_once"));
  if (std::ranges::count(ask.options, Decision::always) > 0)
    all.emplace_back(option("always", "Always allow", "allow_always"));
  all.emplace_back(option("deny", plan ? "Keep planning" : "Deny", "reject_once"));
  return all;
}

/// Converts the editor's choice to an answer. An option that was not offered counts as a denial.
command::Answer chosen(const event::Ask& ask, std::string_view option_id) {
  command::Answer answer{.ask_id = ask.id, .by = by_editor};
  if (ask.kind != AskKind::question) {
    const Decision decision = from_name<Decision>(option_id).value_or(Decision::deny);
    if (std::ranges::count(ask.options, decision) > 0) answer.decision = decision;
  } else if (const auto at = parse_integer(option_id); at >= 0 && at < std::ssize(ask.choices)) {
    answer.decision = Decision::allow;
    answer.text = ask.choices[static_cast<std::size_t>(*at)];
  }
  return answer;
}

Object form_for(const event::Ask& ask) {
  Object fields;
  const Object one_of{{"type", "string"}, {"enum", json::strings(ask.choices)}};
  if (!ask.choices.empty())
    fields["choice"] = ask.multiple ? Object{{"type", "array"}, {"items", one_of}} : one_of;
  fields["words"] =
      Object{{"type", "string"}, {"title", ask.choices.empty() ? "Answer" : "Or your own words"}};
  return {{"type", "object"}, {"properties", std::move(fields)}};
}

command::Answer filled_in(const std::string& ask_id, View reply) {
  if (reply["action"].text() != "accept") return {.ask_id = ask_id, .by = by_editor};
  std::vector<std::string_view> parts;
  for (const View one : reply["content"]["choice"].items()) parts.push_back(one.text());
  for (const char* key : {"choice", "words"}) parts.push_back(trim(reply["content"][key].text()));
  std::erase(parts, "");
  return {ask_id, Decision::allow, join(parts, "; "), by_editor};
}

}  // namespace

void PermissionRequests::put(const event::Ask& ask) {
  const bool in_words = ask.kind == AskKind::question;
  if (in_words && editor_.abilities().forms) {
    requests_[ask.id] = as_form(ask);
  } else if (!in_words || !ask.choices.empty()) {
    requests_[ask.id] = as_permission(ask);
  } else {
    update_sender_.say(escaped(
        "rein: this editor cannot take a typed answer, so this goes unanswered: " + ask.prompt));
    std::ignore = session_.send(command::Answer{
        ask.id, Decision::deny, "(This editor cannot take a typed answer now. Ask in your reply.)",
        by_editor});
  }
}

std::uint64_t PermissionRequests::as_permission(const event::Ask& ask) {
  return editor_.request(
      "session/request_permission",
      {{"sessionId", session_.info().id},
       {"toolCall", update_sender_.open_card(ask)},
       {"options", options_for(ask)}},
      [&session = session_, ask](const Result<json::Value>& reply) {
        const View outcome = reply ? View(*reply)["outcome"] : View();
        // The editor sends a cancel too. Cancel first, so that the run takes no further step.
        if (outcome["outcome"].text() == "cancelled") std::ignore = session.send(command::Cancel{});
        std::ignore = session.send(
            chosen(ask, outcome["outcome"].text() == "selected" ? outcome["optionId"].text() : ""));
      });
}

std::uint64_t PermissionRequests::as_form(const event::Ask& ask) {
  return editor_.request(
      "elicitation/create",
      {{"sessionId", session_.info().id},
       {"mode", "form"},
       {"message", ask.from.empty() ? ask.prompt : ask.from + " asks: " + ask.prompt},
       {"requestedSchema", form_for(ask)}},
      [&session = session_, id = ask.id](const Result<json::Value>& reply) {
        std::ignore = session.send(filled_in(id, reply ? View(*reply) : View()));
      });
}

void PermissionRequests::close(const command::Answer& answer) {
  if (const auto request = requests_.extract(answer.ask_id)) editor_.withdraw(request.mapped());
  update_sender_.close_card(answer);
}

}  // namespace rein::acp
