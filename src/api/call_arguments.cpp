#include "api/call_arguments.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace rein {

std::string subject_of(const ToolCall& call) {
  const json::Value value = parse_arguments(call).value_or(json::Object());
  const json::View arguments(value);
  const auto text_of = [](json::View one) {
    return one.value().is_string() ? one.string() : json::dump(one.value());
  };
  std::vector<std::string> parts;
  for (const char* key : {"command", "pattern", "path", "id", "url", "query", "name", "task"})
    if (arguments[key]) parts.push_back(text_of(arguments[key]));
  if (parts.empty() && !is_among(call.name, "plan todo ask_user"))
    for (const auto& member : arguments.members()) parts.push_back(text_of(member.value()));
  return std::string(trim(join(parts, " ")));
}

ToolCall agent_call(std::string_view typed) {
  static const RE2 about_one(R"((?:(stop|wait)\s+)?(agent-[a-z0-9]{6})(?:\s+|$))");
  static const RE2 flag(R"((?:--(background|worktree)|--(name|profile)[\s=]+(\S+))(?:\s+|$))");
  json::Object arguments;
  re2::StringPiece rest(trim(typed));
  for (std::string word, key, value;;) {
    if (RE2::Consume(&rest, flag, &word, &key, &value)) {
      arguments[word + key] = key.empty() ? json::Value(true) : json::Value(value);
    } else if (!arguments.contains("id") && RE2::Consume(&rest, about_one, &word, &value)) {
      arguments["id"] = value;
      if (word == "stop") arguments["stop"] = true;
    } else {
      break;
    }
  }
  json::set_if(arguments, "task", rest);
  return {.name = "agent", .arguments = json::dump(arguments)};
}

std::vector<TextEdit> edits_in(json::View arguments) {
  const auto read = [&](json::View one) {
    return TextEdit{one["old"].string(), one["new"].string(),
                    one["all"].boolean().value_or(arguments["all"].is_true())};
  };
  std::vector<TextEdit> edits;
  for (const json::View one : arguments["edits"].items()) edits.push_back(read(one));
  if (edits.empty()) edits.push_back(read(arguments));
  return edits;
}

std::vector<Todo> todos_in(json::View arguments) {
  std::vector<Todo> todos;
  for (const json::View item : arguments["items"].items()) {
    Todo& todo = todos.emplace_back();
    for (const json::View text : {item, item["content"], item["text"]})
      if (!text.text().empty()) todo.text = text.string();
    if (is_among(item["status"].text(), "in_progress active doing"))
      todo.stage = Todo::Stage::active;
    if (is_among(item["status"].text(), "done completed") || item["done"].is_true())
      todo.stage = Todo::Stage::done;
  }
  return todos;
}

}  // namespace rein
