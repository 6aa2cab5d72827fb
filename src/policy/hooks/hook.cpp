#include "policy/hooks/hook.hpp"

#include <re2/re2.h>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "policy/hooks/run_hook.hpp"

namespace rein::hooks {
namespace {

/// The actions that a hook may return for `event`. Empty if the event can only be observed.
std::string_view actions_of(std::string_view event) {
  if (event == "preGeneration") return "continue stop deny";
  if (event == "preToolCall") return "continue allow ask deny stop";
  if (event == "postToolCall") return "continue stop";
  return event == "postGeneration" ? "continue retry" : "";
}

Result<> check_fields(const json::Object& reply) {
  for (const auto& [name, value] : reply) {
    const std::string_view key = name;
    const bool is_text = is_among(key, "action reason message context output");
    // Reject unknown keys, so that {"decision": "block"} is not mistaken for an empty reply.
    if (!is_text && key != "input" && !reply.contains("action"))
      return fail(fmt::format("its reply has `{}` and no `action`", excerpt(key, 40)));
    if (!value.is_null() &&
        ((is_text && !value.is_string()) || (key == "input" && !value.is_object())))
      return fail(fmt::format("its `{}` is not {}", key, is_text ? "a string" : "an object"));
  }
  return {};
}

}  // namespace

Result<HookReply> parse_reply(std::string_view text, std::string_view event) {
  const std::string_view actions = actions_of(event);
  const std::string decoded = REIN_TRY(decode(text));
  if (actions.empty() || trim(decoded).empty()) return HookReply{};
  const auto parsed = json::parse(decoded);
  if (!parsed || !parsed->is_object())
    return fail(fmt::format("its reply is not one JSON object: {}", excerpt(decoded, 100)),
                parsed ? "" : fmt::format("It is {}.", parsed.error().message));
  const json::Value& value = *parsed;
  REIN_TRY(check_fields(value.get_object()));

  const json::View view(value);
  HookReply reply{.reason = view[view["reason"] ? "reason" : "message"].string(),
                  .context = view["context"].string()};
  if (!view["action"].text().empty()) reply.action = lower(view["action"].text());
  if (!is_among(reply.action, actions))
    return fail(fmt::format("`{}` is no action for {}, which takes {}", excerpt(reply.action, 40),
                            event, replace_all(actions, " ", ", ")));
  if (view["input"]) reply.input = view["input"].members();
  if (view["output"]) reply.output = view["output"].string();
  return reply;
}

bool Hook::matches(std::string_view tool) const {
  return !declaration_.matcher || RE2::PartialMatch(tool, *declaration_.matcher);
}

Result<Captured> Hook::run(std::string input, const std::string& cwd,
                           const std::stop_token& stop) const {
  const config::HookDeclaration& hook = declaration_;
  if (hook.wasm) {
    wasm::ModuleCall call{.name = hook.name,
                          .input = std::move(input),
                          .env = {{"REIN_HOOK_EVENT", hook.event}, {"MM_HOOK_EVENT", hook.event}},
                          .timeout = hook.timeout};
    call.mounts = REIN_TRY(hook.wasm->mounts(cwd));
    return hook.wasm->module->run(std::move(call), cache_, stop);
  }
  return capture(
      {.argv = {"sh", "-c", hook.command},
       .cwd = cwd,
       .env = {"REIN_HOOK_EVENT=" + hook.event, "MM_HOOK_EVENT=" + hook.event,
               "REIN_CONFIG_DIR=" + hook.folder, "MM_CONFIG_DIR=" + hook.folder, "PWD=" + cwd},
       .timeout = hook.timeout,
       .input = std::move(input)},
      stop);
}

Result<HookReply> Hook::call(const SessionInfo& session, const json::Object& fields,
                             const std::stop_token& stop) const {
  json::Object input{
      {"event", declaration_.event}, {"sessionId", session.id}, {"cwd", session.cwd}};
  for (const auto& [key, value] : fields) input.emplace(key, value);
  const Captured ran = REIN_TRY(run(json::dump(std::move(input)) + '\n', session.cwd, stop));
  if (stop.stop_requested()) return cancelled();
  if (ran.exit.ok() && ran.fault.empty()) return parse_reply(ran.out, declaration_.event);

  std::string why = ran.fault;
  if (why.empty())
    why = ran.exit.kind == Exit::Kind::timed_out
              ? fmt::format("it did not end within {}", format_duration(declaration_.timeout))
              : fmt::format("it exited with {}", ran.exit.code);
  if (!trim(ran.err).empty()) why += ": " + shown_errors(ran);
  return fail(std::move(why));
}

}  // namespace rein::hooks
