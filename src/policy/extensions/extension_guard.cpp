#include <algorithm>

#include "base/text.hpp"
#include "policy/extensions/adapters.hpp"
#include "policy/extensions/zot_arguments.hpp"

namespace rein::extensions {
namespace {

using json::View;
using Action = Verdict::Action;

config::ReplyTimeout intercept_timeout_of(const Extension& extension) {
  return extension.manifest().intercept.value_or(config::ReplyTimeout{config::intercept_timeout});
}

Verdict denial(std::string reason) {
  return {.action = Action::deny, .reason = std::move(reason), .by = "an extension"};
}

class ExtensionGuard final : public Interceptor {
 public:
  explicit ExtensionGuard(std::shared_ptr<Extension> extension)
      : extension_(std::move(extension)) {}

  Verdict judge(const Proposal& proposal, const std::stop_token& stop) override {
    const bool control = extension_->profile()->control;
    const ToolCall& call = proposal.call;
    json::Object fields{{"tool_id", call.id},
                        {"tool_name", call.name},
                        {"tool_args", to_zot(call.name, proposal.arguments)}};
    json::set_if(fields, "origin_extension", call.origin.value_or(""));
    json::set_if(fields, "agent_id", proposal.agent.id);
    const Effect::Kind kind = proposal.effect.kind;
    if (control && (kind == Effect::Kind::read || kind == Effect::Kind::write))
      fields["path"] = proposal.effect.subject;
    const auto reply = intercept(*extension_, "tool_call", std::move(fields), stop);
    if (reply) return verdict_in(*reply, call.name, control);
    if (!intercept_timeout_of(*extension_).passes)
      return denial(reply.error().message + ", so the call is blocked");
    if (reply.error().cause == Cause::timed_out)
      extension_->bridge().warn(reply.error().message + ", so the call goes on unchecked");
    return {};
  }

 private:
  [[nodiscard]] Verdict verdict_in(View reply, std::string_view tool, bool control) const {
    std::string reason = reply["reason"].string();
    if (trim(reason).empty()) reason = fmt::format("`{}` gave no reason", extension_->name());
    const std::string word = lower(reply["verdict"].text());
    if (blocks(reply) || word == "deny") return denial(std::move(reason));
    if (reply["verdict"] && !is_among(word, "allow ask pass"))
      return denial(fmt::format("`{}` gave the verdict {}, which is not allow, ask or deny",
                                extension_->name(),
                                excerpt(json::dump(reply["verdict"].value()), 40)));
    Verdict verdict{
        .reason = std::move(reason), .remedy = "Run rein at a terminal.", .by = "an extension"};
    if (word == "ask") verdict.action = Action::ask;
    if (word == "allow" && control) verdict.action = Action::allow;
    if (const View result = reply["result"]) {
      if (!result["content"].value().is_array())
        return denial(
            fmt::format("`{}` answered the call with a `result` that has no list `content`",
                        extension_->name()));
      // The tool will not run, so the mode has nothing to ask about.
      verdict.action = std::max(verdict.action, Action::allow);
      verdict.answer = [given = result.value()](const ToolContext& context) {
        return output_of(given, context);
      };
    } else if (const json::Object* rewritten = reply["modified_args"].value().if_object()) {
      auto arguments = from_zot(tool, *rewritten);
      if (!arguments)
        return denial(fmt::format("`{}` rewrote the call, but {}", extension_->name(),
                                  arguments.error().message));
      verdict.arguments = std::move(*arguments);
    } else if (reply["modified_args"]) {
      extension_->log().note("`modified_args` is not an object, and is ignored");
    }
    return verdict;
  }

  std::shared_ptr<Extension> extension_;
};

}  // namespace

Result<json::Value> intercept(Extension& extension, std::string_view event, json::Object fields,
                              const std::stop_token& stop) {
  fields["type"] = "event_intercept";
  fields["event"] = event;
  fields["session_id"] = extension.bridge().info().id;
  return extension.ask(std::move(fields), intercept_timeout_of(extension).timeout, stop);
}

bool blocks(View reply) { return reply["block"] && reply["block"].boolean() != false; }

std::shared_ptr<Interceptor> make_guard(std::shared_ptr<Extension> extension) {
  return std::make_shared<ExtensionGuard>(std::move(extension));
}

}  // namespace rein::extensions
