#include "frontends/acp/tool_updates.hpp"

#include <re2/re2.h>

#include <filesystem>

#include "api/call_arguments.hpp"
#include "base/text.hpp"

namespace rein::acp {
namespace {

using json::Object;
using json::View;

std::string_view kind_of(std::string_view tool) {
  if (is_among(tool, "read skill")) return "read";
  if (is_among(tool, "write edit")) return "edit";
  if (is_among(tool, "grep glob search_memory search_docs mcp__search")) return "search";
  if (is_among(tool, "bash job")) return "execute";
  if (is_among(tool, "todo agent")) return "think";
  if (tool == "plan") return "switch_mode";
  return is_among(tool, "fetch web_search") ? "fetch" : "other";
}

json::Value arguments_of(const ToolCall& call) { return parse_arguments(call).value_or(Object()); }

std::string path_in(View arguments, const std::string& cwd) {
  return (std::filesystem::path(cwd) / arguments["path"].text()).lexically_normal();
}

Object change(const std::string& path, json::Value before, std::string_view after) {
  return {{"type", "diff"}, {"path", path}, {"oldText", std::move(before)}, {"newText", after}};
}

}  // namespace

Object text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

Object image_block(const Image& image) {
  return {{"type", "image"}, {"mimeType", image.mime_type}, {"data", image.data}};
}

Object card_text(std::string_view markdown) {
  return {{"type", "content"}, {"content", text_block(markdown)}};
}

std::string fenced(std::string_view text, std::string_view language) {
  std::size_t longest = 2;
  for (std::size_t run = 0; const char c : text)
    longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  return fmt::format("{0}{1}\n{2}{3}{0}", std::string(longest + 1, '`'), language, text,
                     text.ends_with('\n') ? "" : "\n");
}

std::string escaped(std::string_view text) {
  static const RE2 active(R"([\\`*_\[\]<>#|~&])");
  std::string plain(text);
  RE2::GlobalReplace(&plain, active, R"(\\\0)");
  return plain;
}

Object card_for(const std::string& id, const ToolCall& call, const std::string& cwd) {
  const json::Value arguments = arguments_of(call);
  const std::string subject = subject_of(call);
  Object card{{"toolCallId", id},
              {"title", call.name == "bash" && !subject.empty()
                            ? excerpt(subject, 1000)
                            : excerpt(trim(call.name + " " + subject), 200)},
              {"name", call.name},
              {"kind", kind_of(call.name)},
              {"rawInput", arguments}};
  if (is_among(call.name, "read write edit grep") && View(arguments)["path"]) {
    Object location{{"path", path_in(arguments, cwd)}};
    if (const std::size_t line = View(arguments)["offset"].count(); line > 0 && line <= UINT32_MAX)
      location["line"] = line;
    card["locations"].emplace_array().emplace_back(std::move(location));
  }
  return card;
}

json::Array changes_of(const ToolCall& call, std::string_view diff, const std::string& cwd) {
  json::Array changes;
  if (kind_of(call.name) != "edit") return changes;
  const json::Value value = arguments_of(call);
  const View arguments(value);
  const std::string path = path_in(arguments, cwd);
  std::vector<std::pair<std::string, std::string>> hunks;
  for (const std::string_view line : split_lines(diff)) {
    if (line.starts_with("@@ -")) hunks.emplace_back();
    if (hunks.empty() || line.empty()) continue;
    if (line[0] == ' ' || line[0] == '-') hunks.back().first.append(line.substr(1)) += '\n';
    if (line[0] == ' ' || line[0] == '+') hunks.back().second.append(line.substr(1)) += '\n';
  }
  for (const auto& [before, after] : hunks)
    changes.emplace_back(change(path, json::Value(before), after));
  if (!changes.empty()) return changes;
  if (call.name == "edit")
    for (const TextEdit& edit : edits_in(arguments))
      changes.emplace_back(change(path, json::Value(edit.old), edit.with));
  else
    changes.emplace_back(change(path, nullptr, arguments["content"].text()));
  return changes;
}

json::Array outcome_of(const ToolCall& call, const ToolResult& result, std::string_view diff,
                       const std::string& cwd) {
  json::Array content =
      result.status == Status::completed ? changes_of(call, diff, cwd) : json::Array();
  if (content.empty()) content.emplace_back(card_text(fenced(result.text)));
  if (kind_of(call.name) != "edit" && !diff.empty())
    content.emplace_back(card_text(fenced(diff, "diff")));
  for (const Image& image : result.images)
    content.emplace_back(Object{{"type", "content"}, {"content", image_block(image)}});
  return content;
}

json::Array plan_of(const ToolCall& call) {
  json::Array entries;
  for (const Todo& todo : todos_in(arguments_of(call)))
    entries.emplace_back(Object{{"content", todo.text},
                                {"priority", "medium"},
                                {"status", todo.stage == Todo::Stage::done     ? "completed"
                                           : todo.stage == Todo::Stage::active ? "in_progress"
                                                                               : "pending"}});
  return entries;
}

}  // namespace rein::acp
