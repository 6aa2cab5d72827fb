#include "policy/hooks/claude_format.hpp"

#include <algorithm>
#include <array>

#include "api/call_arguments.hpp"
#include "base/text.hpp"
#include "config/claude_names.hpp"
#include "policy/hooks/run_hook.hpp"

namespace rein::hooks::claude {
namespace {

using Decision = ClaudeReply::Decision;
using json::Object;
using json::View;

struct Renamed {
  std::string_view tool;
  std::string_view ours;
  std::string_view theirs;
};

constexpr auto fields = std::to_array<Renamed>({
    {"bash", "command", "command"},
    {"bash", "timeout", "timeout"},
    {"bash", "background", "run_in_background"},
    {"read", "path", "file_path"},
    {"read", "offset", "offset"},
    {"read", "limit", "limit"},
    {"write", "path", "file_path"},
    {"write", "content", "content"},
    {"edit", "path", "file_path"},
    {"edit", "old", "old_string"},
    {"edit", "new", "new_string"},
    {"edit", "all", "replace_all"},
    {"grep", "pattern", "pattern"},
    {"grep", "path", "path"},
    {"grep", "glob", "glob"},
    {"grep", "context", "-C"},
    {"grep", "ignore_case", "-i"},
    {"grep", "names_only", "names_only"},
    {"glob", "pattern", "pattern"},
    {"agent", "task", "prompt"},
    {"agent", "name", "subagent_type"},
    {"agent", "background", "run_in_background"},
    {"agent", "profile", "profile"},
    {"agent", "worktree", "worktree"},
    {"agent", "id", "id"},
    {"agent", "stop", "stop"},
    {"skill", "name", "skill"},
    {"todo", "items", "todos"},
});

bool is_translated(std::string_view tool) {
  return std::ranges::count(fields, tool, &Renamed::tool) > 0;
}

/// All of a call's edits as one, so that a hook that checks only `new_string` misses nothing.
TextEdit joined_edits(View arguments) {
  std::vector<std::string> old;
  std::vector<std::string> with;
  for (TextEdit& edit : edits_in(arguments)) {
    old.push_back(std::move(edit.old));
    with.push_back(std::move(edit.with));
  }
  return {join(old, "\n"), join(with, "\n")};
}

/// Adds several edits in the form of Claude Code's MultiEdit.
void add_edits(View arguments, Object& input) {
  const TextEdit joined = joined_edits(arguments);
  input["old_string"] = joined.old;
  input["new_string"] = joined.with;
  json::Array& edits = input["edits"].emplace_array();
  for (const TextEdit& edit : edits_in(arguments))
    edits.emplace_back(
        Object{{"old_string", edit.old}, {"new_string", edit.with}, {"replace_all", edit.all}});
}

/// The reverse of `add_edits`. If a hook has changed only one of the two forms, both stay in the
/// call, which is then refused.
void take_edits(View edits, Object& arguments) {
  json::Array& own = arguments["edits"].emplace_array();
  for (const View edit : edits.items())
    own.emplace_back(Object{{"old", edit["old_string"].value()},
                            {"new", edit["new_string"].value()},
                            {"all", edit["replace_all"].is_true()}});
  const json::Value value = arguments;
  const TextEdit joined = joined_edits(value);
  if (View(value)["old"].text() != joined.old || View(value)["new"].text() != joined.with) return;
  arguments.stable_erase("old");
  arguments.stable_erase("new");
}

void take_specific(View specific, std::string_view event, ClaudeReply& said) {
  const std::string_view decision =
      event == "PreToolUse" ? specific["permissionDecision"].text() : "";
  const View request = event == "PermissionRequest" ? specific["decision"] : View();
  if (decision == "allow" || request["behavior"].text() == "allow") said.decision = Decision::allow;
  if (decision == "ask" || decision == "defer") said.decision = Decision::ask;
  if (decision == "deny" || request["behavior"].text() == "deny") said.decision = Decision::block;
  for (const View reason : {specific["permissionDecisionReason"], request["message"]})
    if (reason) said.reason = reason.text();
  if (request["interrupt"].is_true()) said.stop = said.reason;
  for (const View input : {specific["updatedInput"], request["updatedInput"]})
    if (input.value().is_object()) said.input = input.members();
  for (const View output : {specific["updatedMCPToolOutput"], specific["updatedToolOutput"]})
    if (output) said.output = output_from(output);
  if (!specific["additionalContext"].text().empty())
    said.context.push_back(specific["additionalContext"].string());
}

void take_json(View reply, std::string_view event, ClaudeReply& said) {
  if (reply["continue"].boolean() == false) said.stop = reply["stopReason"].string();
  if (!reply["systemMessage"].text().empty())
    said.for_user.push_back(reply["systemMessage"].string());
  if (reply["decision"].text() == "block") said.decision = Decision::block;
  if (reply["decision"].text() == "approve" && event == "PreToolUse")
    said.decision = Decision::allow;
  said.reason = reply["reason"].text();
  const View specific = reply["hookSpecificOutput"];
  if (specific["hookEventName"].text() == event)
    take_specific(specific, event, said);
  else if (specific)
    said.for_user.push_back(
        fmt::format("its hookSpecificOutput is ignored, since hookEventName is not {}", event));
}

}  // namespace

Object tool_input(const Proposal& proposal) {
  const View arguments(proposal.arguments);
  if (!is_translated(proposal.call.name)) return arguments.members();
  Object input;
  for (const Renamed& field : fields) {
    const View value = arguments[field.ours];
    if (field.tool != proposal.call.name || !value) continue;
    input[field.theirs] = value.value();
    if (field.theirs == "file_path") input[field.theirs] = proposal.effect.subject;
    if (field.theirs == "timeout")
      input[field.theirs] = from_seconds(value.number().value_or(0)).count();
  }
  if (proposal.call.name == "edit" && !arguments["edits"].items().empty())
    add_edits(arguments, input);
  return input;
}

Object arguments_from(std::string_view tool, const Object& input) {
  if (!is_translated(tool)) return input;
  Object arguments;
  for (const Renamed& field : fields) {
    const json::Value* value = input.if_contains(field.theirs);
    if (field.tool != tool || value == nullptr) continue;
    arguments[field.ours] = *value;
    if (const auto ms = View(*value).number(); ms && field.ours == "timeout")
      arguments[field.ours] = *ms / 1000;
  }
  if (tool == "edit" && input.contains("edits")) take_edits(input.at("edits"), arguments);
  return arguments;
}

json::Value tool_response(const Proposal& proposal, const ToolOutput& output) {
  const std::string& tool = proposal.call.name;
  const std::string& path = proposal.effect.subject;
  const View arguments(proposal.arguments);
  if (tool == "bash")
    return Object{
        {"stdout", output.text}, {"stderr", ""}, {"interrupted", false}, {"isImage", false}};
  if (tool == "read")
    return Object{{"type", "text"}, {"file", Object{{"filePath", path}, {"content", output.text}}}};
  if (tool == "edit")
    return Object{{"filePath", path},
                  {"oldString", joined_edits(arguments).old},
                  {"newString", joined_edits(arguments).with}};
  if (tool.starts_with("mcp__"))
    return json::Array{Object{{"type", "text"}, {"text", output.text}}};
  if (tool != "write") return Object{{"content", output.text}};
  return Object{{"filePath", path},
                {"type", output.text.starts_with("Created") ? "create" : "update"},
                {"content", arguments["content"].text()}};
}

std::string output_from(View response) {
  if (response["stdout"]) return response["stdout"].string() + response["stderr"].string();
  if (response.value().is_string()) return response.string();
  for (const View inner : {response["file"]["content"], response["content"], response["text"]})
    if (inner) return output_from(inner);
  // An unknown format must still replace the result, since it may be a redaction.
  if (!response.value().is_array()) return json::dump(response.value());
  std::vector<std::string> blocks;
  for (const View block : response.items()) blocks.push_back(output_from(block));
  return join(blocks, "\n");
}

std::string_view permission_mode(Mode mode, bool planning) {
  if (planning) return "plan";
  if (mode == Mode::yolo) return "bypassPermissions";
  return mode == Mode::ask ? "default" : "acceptEdits";
}

void ClaudeReply::add(ClaudeReply later) {
  if (later.decision == Decision::block && decision == Decision::block)
    reason += "\n" + later.reason;
  if (later.decision > decision) {
    decision = later.decision;
    reason = std::move(later.reason);
  }
  if (later.stop) stop = std::move(later.stop);
  if (later.input) input = std::move(later.input);
  if (later.output) output = std::move(later.output);
  std::ranges::move(later.context, std::back_inserter(context));
  std::ranges::move(later.for_user, std::back_inserter(for_user));
}

std::string_view ClaudeReply::action() const {
  constexpr std::array<std::string_view, 4> words{"continue", "allow", "ask", "deny"};
  return stop ? "stop" : words.at(static_cast<std::size_t>(decision));
}

ClaudeReply interpret(const Captured& ran, std::string_view event) {
  ClaudeReply said;
  if (ran.exit.kind != Exit::Kind::exited) {
    said.for_user.push_back(ran.fault.empty() ? "it timed out" : ran.fault);
    said.failed = true;
    return said;
  }
  const std::string_view text = trim(ran.out);
  const json::Value reply = text.starts_with('{') ? json::parse(text).value_or(nullptr) : nullptr;
  if (reply.is_object())
    take_json(reply, event, said);
  else if (ran.exit.code == 0 && !text.empty() && is_among(event, "UserPromptSubmit SessionStart"))
    said.context.emplace_back(text);

  if (ran.exit.code == 2 && !is_among(event, "PermissionRequest StopFailure Notification")) {
    if (said.decision != Decision::block || said.reason.empty()) said.reason = trim(ran.err);
    said.decision = Decision::block;
  } else if (ran.exit.code != 0 && ran.exit.code != 2 && !reply.is_object()) {
    said.for_user.push_back(fmt::format("it exited with {}: {}", ran.exit.code, shown_errors(ran)));
  }
  said.failed =
      (ran.exit.code != 0 && ran.exit.code != 2) || (text.starts_with('{') && !reply.is_object());
  return said;
}

}  // namespace rein::hooks::claude
