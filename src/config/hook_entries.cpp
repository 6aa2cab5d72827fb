#include <re2/re2.h>

#include <array>

#include "base/os/files.hpp"
#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "config/entry_parsers.hpp"

namespace rein::config {
namespace {

Result<std::shared_ptr<const RE2>> read_matcher(const Field& field) {
  const std::string pattern = REIN_TRY(field.text());
  if (pattern.empty() || pattern == "*") return nullptr;
  // Ignore case: a guard for ^Bash$ that never runs is worse than one that runs too often.
  auto matcher = std::make_shared<const RE2>("(?i)" + pattern, RE2::Quiet);
  if (!matcher->ok())
    return field.wrong(fmt::format("not a regular expression: {}", matcher->error()));
  return matcher;
}

/// Resolves a leading program path relative to the agent file. The command itself still runs in the
/// working folder.
std::string with_program_from(const std::string& folder, const std::string& line) {
  std::string program;
  if (!RE2::PartialMatch(line, R"(^([\w.-]+(?:/[\w.+-]+)+)(?:\s|$))", &program) ||
      !os::exists(folder + "/" + program))
    return line;
  return shell::quote(folder) + "/" + line;
}

Result<HookDeclaration> read_hook(const Field& entry, std::string_view event,
                                  const std::string& folder) {
  HookDeclaration hook{.event = std::string(event), .folder = folder};
  if (is_among(event, "preGeneration preToolCall")) hook.on_error = OnError::fail;
  ModuleKeys module(folder);
  Keys keys{{"name", into(hook.name, &Field::text)},
            {"matcher", into(hook.matcher, read_matcher)},
            {"command", into(hook.command, &Field::text)},
            {"timeout", into(hook.timeout, &Field::duration)},
            {"onError", into(hook.on_error, &Field::choice<OnError>)}};
  module.add_to(keys);
  REIN_TRY(read_map(entry, keys));
  hook.command = std::string(trim(hook.command));
  hook.wasm = REIN_TRY(module.finish(entry, !hook.command.empty()));
  if (hook.name.empty())
    hook.name = hook.wasm ? hook.wasm->path.substr(hook.wasm->path.rfind('/') + 1)
                          : excerpt(hook.command, 60);
  hook.command = with_program_from(folder, hook.command);
  return hook;
}

}  // namespace

Names names(OnError /*tag*/) {
  static constexpr auto all = std::to_array<std::string_view>({"fail", "warn", "ignore"});
  return all;
}

Names answering_events() {
  static constexpr auto all = std::to_array<std::string_view>(
      {"preGeneration", "preToolCall", "postToolCall", "postGeneration"});
  return all;
}

Names observed_events() {
  static constexpr auto all = std::to_array<std::string_view>(
      {"sessionStart", "sessionEnd", "userPromptSubmit", "turnStart", "assistantMessage",
       "toolCall", "turnEnd", "toolConfirmationRequested", "permissionDecision", "toolResult",
       "preCompact", "postCompact", "subagentStart", "subagentStop", "usage", "nudge", "ask",
       "askResolved", "runEnd"});
  return all;
}

Result<std::vector<HookDeclaration>> read_hooks(const Field& map, const std::string& folder) {
  std::vector<HookDeclaration> hooks;
  Keys keys;
  for (const Names events : {answering_events(), observed_events()})
    for (const std::string_view event : events)
      keys.push_back({event, [&, event](const Field& list) -> Result<> {
                        for (const Field& entry : REIN_TRY(list.items()))
                          hooks.push_back(REIN_TRY(read_hook(entry, event, folder)));
                        return {};
                      }});
  REIN_TRY(read_map(map, keys));
  return hooks;
}

}  // namespace rein::config
