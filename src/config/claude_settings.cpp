#include "config/claude_settings.hpp"

#include <re2/re2.h>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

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
                  .in_background = handler["async"].is_true() || handler["asyncRewake"].is_true()};
  if (handler["args"]) hook.arguments.emplace();
  for (const View argument : handler["args"].items()) hook.arguments->push_back(argument.string());
  if (!hook.arguments && handler["shell"].text() == "bash")
    hook.arguments = {"-c", std::exchange(hook.command, "bash")};
  if (handler["if"]) hook.condition = REIN_TRY(Rule::parse(handler["if"].text()));
  return hook;
}

}  // namespace

Result<> read_claude_settings(const std::string& path, ClaudeSettings& into) {
  const std::string text =
      REIN_TRY(clean_text(REIN_TRY(os::read_range(path, 0, limits::agent_file))));
  const auto parsed = json::parse(trim(text).empty() ? "{}" : text);
  if (!parsed)
    return misuse(fmt::format("{}: {}", path, parsed.error().message),
                  "Correct it, or set `claudeHooks: {project: false}`.");
  const View settings(*parsed);
  if (const auto disabled = settings["disableAllHooks"].boolean()) into.disabled = disabled;
  if (settings["hooks"] && settings["permissions"]["deny"].first())
    into.warnings.push_back(fmt::format(
        "{}: rein does not read `permissions.deny` there; put those rules in an agent file", path));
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
        into.hooks.push_back(std::move(*hook));
      }
    }
  }
  return {};
}

}  // namespace rein::config
