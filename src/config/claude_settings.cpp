#include "config/claude_settings.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/claude_names.hpp"
#include "config/claude_rules.hpp"

namespace rein::config {
namespace {

using json::View;

constexpr std::string_view fired =
    "PreToolUse PermissionRequest PostToolUse PostToolUseFailure UserPromptSubmit Stop StopFailure "
    "SubagentStart SubagentStop "
    "SessionStart "
    "SessionEnd PreCompact PostCompact Notification";

/// A plain matcher is a list of whole names; any other is a regular expression.
std::shared_ptr<const RE2> matcher_of(std::string_view text) {
  if (text.empty() || text == "*") return nullptr;
  std::string pattern(text);
  if (RE2::FullMatch(text, R"([\w ,|-]+)")) {
    RE2::GlobalReplace(&pattern, R"( *[,|] *)", "|");
    pattern = fmt::format("^(?:{})$", trim(pattern));
  }
  return std::make_shared<const RE2>(pattern, RE2::Quiet);
}

Duration timeout_of(std::string_view event, View handler) {
  const double usual = event == "UserPromptSubmit" ? 30 : 600;
  if (event == "SessionEnd")
    return from_seconds(std::min(handler["timeout"].number().value_or(1.5), 60.0));
  return from_seconds(handler["timeout"].number().value_or(usual));
}

Result<ClaudeHook> hook_of(std::string_view event, View group, View handler) {
  if (handler["type"].text() != "command")
    return fail(fmt::format("its type is `{}`, not `command`", handler["type"].text()));
  if (handler["command"].text().empty()) return fail("it has no command");
  if (handler["shell"].text() == "powershell") return fail("it needs PowerShell");
  ClaudeHook hook{.event = std::string(event),
                  .matcher = matcher_of(group["matcher"].text()),
                  .command = handler["command"].string(),
                  .timeout = timeout_of(event, handler),
                  .in_background = handler["async"].is_true() || handler["asyncRewake"].is_true(),
                  .once = handler["once"].is_true(),
                  .blocks_on_failure = handler["onFailure"].text() == "block" ||
                                       group["onFailure"].text() == "block"};
  if (handler["args"]) hook.arguments.emplace();
  for (const View argument : handler["args"].items()) hook.arguments->push_back(argument.string());
  if (!hook.arguments && handler["shell"].text() == "bash")
    hook.arguments = {"-c", std::exchange(hook.command, "bash")};
  if (handler["if"]) {
    hook.condition = REIN_TRY(Rule::parse(handler["if"].text()));
    hook.condition->tool = tool_of_claude_name(hook.condition->tool);
    if (hook.condition->pattern && hook.condition->tool == "fetch")
      RE2::Replace(&*hook.condition->pattern, "^domain: *", "");
  }
  return hook;
}

/// Returns a warning if a name in a plain matcher can never match a tool, or else an empty string.
std::string dead_name_in(std::string_view matcher) {
  if (!RE2::FullMatch(matcher, R"([\w ,|-]+)")) return {};
  const std::string names = replace_all(matcher, ",", "|");
  for (const std::string_view part : split(names, '|')) {
    const std::string name(trim(part));
    const std::vector<std::string> known = matcher_names(tool_of_claude_name(lower(name)));
    const bool is_claudes = std::ranges::any_of(
        claude_names, [&](const ClaudeNames& one) { return is_among(name, one.names); });
    // A name that is not built in may belong to a declared tool or an extension.
    const bool is_builtin =
        tool_of_claude_name(lower(name)) != lower(name) || known[0] != lower(name);
    if (is_builtin && !is_claudes && std::ranges::count(known, name) == 0)
      return fmt::format("never fires for `{}`: the tool is called `{}`", excerpt(name, 40),
                         known[0]);
    if (name.starts_with("mcp__") && name.find("__", 5) == std::string::npos &&
        name != "mcp__search")
      return fmt::format("never fires for `{0}`: write `{0}__.*` for a server's tools",
                         excerpt(name, 40));
  }
  return {};
}

}  // namespace

Result<> read_claude_rules(const std::string& path, const std::string& root, Rules& rules,
                           std::vector<std::string>& warnings) {
  const auto bytes = os::read_file(path, limits::agent_file);
  const auto text = bytes ? clean_text(*bytes) : bytes;
  if (!text) return misuse(text.error().message, "rein needs it for its `deny` rules.");
  if (!text->contains("deny") && !text->contains("ask")) return {};
  const auto parsed = json::parse(*text);
  if (!parsed)
    return misuse(fmt::format("{}: {}", path, parsed.error().message),
                  "Correct it, since its `deny` and `ask` rules cannot be read.");
  add_claude_rules(json::View(*parsed)["permissions"], path, root, rules, warnings);
  return {};
}

Result<> read_claude_settings(const std::string& path, ClaudeSettings& into) {
  const std::string text =
      REIN_TRY(clean_text(REIN_TRY(os::read_range(path, 0, limits::agent_file))));
  const auto parsed = json::parse(trim(text).empty() ? "{}" : text);
  if (!parsed)
    return misuse(fmt::format("{}: {}", path, parsed.error().message),
                  "Correct it, or set `claudeHooks: {project: false}`.");
  const View settings(*parsed);
  if (const auto disabled = settings["disableAllHooks"].boolean()) into.disabled = disabled;
  for (const auto& [key, groups] : settings["hooks"].members()) {
    const std::string_view event = key;
    const auto warn = [&](std::string_view what) {
      into.warnings.push_back(fmt::format("{}: a {} hook {}", path, excerpt(event, 40), what));
    };
    if (!groups.is_array()) warn("does not run: the event must hold a list");
    for (const View group : View(groups).items()) {
      if (!group["hooks"].value().is_array()) warn("does not run: its entry has no `hooks` list");
      for (const View handler : group["hooks"].items()) {
        auto hook = is_among(event, fired) ? hook_of(event, group, handler)
                                           : fail("rein has no such event");
        if (!hook) {
          warn("does not run: " + hook.error().message);
          continue;
        }
        if (hook->matcher && !hook->matcher->ok()) {
          warn("runs for every name, since RE2 cannot read its matcher");
          hook->matcher.reset();
        }
        if (event.contains("ToolUse") || event == "PermissionRequest")
          if (const std::string name = dead_name_in(group["matcher"].text()); !name.empty())
            warn(name);
        into.hooks.push_back(std::move(*hook));
      }
    }
  }
  return {};
}

}  // namespace rein::config
