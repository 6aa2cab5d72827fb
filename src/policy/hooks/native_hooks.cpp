// Adapts the hooks of agent files to the Interceptor interface.

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/entry_parsers.hpp"
#include "policy/hooks/event_watcher.hpp"
#include "policy/hooks/hook.hpp"
#include "policy/hooks/hooks.hpp"

namespace rein::hooks {
namespace {

using config::OnError;
using json::Object;

/// Calls a hook and announces the result. If the hook fails, the action is "fail" when its
/// `onError` setting says to block, and otherwise "continue".
HookReply consult(const Hook& hook, const SessionAccess& session, const Object& fields,
                  const std::stop_token& stop) {
  const config::HookDeclaration& declared = hook.declaration();
  const auto start = Clock::now();
  auto reply = hook.call(session.info, fields, stop);
  if (!reply && reply.error().cause == Cause::cancelled)
    return {.action = "fail", .reason = "the hook was cancelled"};
  session.announce(event::HookRan{declared.event, declared.name, reply ? reply->action : "error",
                                  Clock::now() - start});
  if (reply) {
    if (reply->reason.empty()) reply->reason = fmt::format("`{}` gave no reason", declared.name);
    return std::move(*reply);
  }
  std::string why = fmt::format("the {} hook `{}` failed: {}", declared.event, declared.name,
                                reply.error().text());
  if (declared.on_error != OnError::ignore) session.announce(event::Notice{Level::warn, why});
  return {.action = declared.on_error == OnError::fail ? "fail" : "continue",
          .reason = std::move(why)};
}

/// Adds the subagent's id, so that a hook can tell a subagent's work from its parent's.
Object within(const SubagentInfo& agent, Object fields) {
  json::set_if(fields, "agentId", agent.id);
  return fields;
}

Object about(const Proposal& proposal) {
  return within(proposal.agent, {{"prompt", proposal.prompt},
                                 {"tool", Object{{"id", proposal.call.id},
                                                 {"name", proposal.call.name},
                                                 {"input", proposal.arguments}}}});
}

class AnsweringHook final : public Interceptor {
 public:
  explicit AnsweringHook(Hook hook) : hook_(std::move(hook)) {}

  void join(const SessionAccess& access) override { session_ = access; }

  Reaction on_prompt(const std::string& prompt, const std::stop_token& stop) override {
    return on_delegation(prompt, {}, stop);
  }

  Reaction on_delegation(const std::string& prompt, const SubagentInfo& agent,
                         const std::stop_token& stop) override {
    if (!is("preGeneration")) return {};
    return reaction_to(consult(hook_, session_, within(agent, {{"prompt", prompt}}), stop));
  }

  Verdict judge(const Proposal& proposal, const std::stop_token& stop) override {
    using Action = Verdict::Action;
    if (!is("preToolCall") || !hook_.matches(proposal.call.name)) return {};
    HookReply reply = consult(hook_, session_, about(proposal), stop);
    Verdict verdict{.reason = std::move(reply.reason),
                    .by = "a hook",
                    .arguments = std::move(reply.input),
                    .context = std::move(reply.context)};
    if (reply.action == "allow") verdict.action = Action::allow;
    if (reply.action == "deny" || reply.action == "fail") verdict.action = Action::deny;
    if (reply.action == "stop") verdict.action = Action::stop;
    if (reply.action == "ask") {
      verdict.action = Action::ask;
      verdict.reason = fmt::format("a hook asks: {}", verdict.reason);
      verdict.remedy = "Run rein at a terminal.";
    }
    return verdict;
  }

  [[nodiscard]] bool filters(std::string_view tool) const override {
    return is("postToolCall") && hook_.matches(tool);
  }

  Reaction review(const Proposal& proposal, ToolOutput& output,
                  const std::stop_token& stop) override {
    if (!filters(proposal.call.name)) return {};
    Object fields = about(proposal);
    fields["output"] = output.text;
    fields["status"] = name_of(output.status);
    HookReply reply = consult(hook_, session_, fields, stop);
    if (reply.action == "fail") {
      // The hook may be a filter, so withhold output that it has not checked.
      output.text = fmt::format("[the call ran, but its output is withheld: {}]", reply.reason);
      output.images.clear();
      if (output.status == Status::completed) output.status = Status::failed;
      return {};
    }
    if (reply.output) {
      output.text = std::move(*reply.output);
      output.images.clear();
    }
    return reaction_to(std::move(reply));
  }

  Reaction on_answer(const Ending& ending, const std::stop_token& stop) override {
    if (!is("postGeneration")) return {};
    Object fields{{"prompt", ending.prompt}, {"answer", ending.end.text}};
    json::set_if(fields, "error", ending.end.why.text());
    return reaction_to(consult(hook_, session_, within(ending.agent, std::move(fields)), stop));
  }

 private:
  [[nodiscard]] bool is(std::string_view event) const { return hook_.declaration().event == event; }

  static Reaction reaction_to(HookReply reply) {
    Reaction reaction{.reason = std::move(reply.reason), .context = std::move(reply.context)};
    if (reply.action != "continue")
      reaction.action = reply.action == "retry" ? Reaction::Action::retry : Reaction::Action::stop;
    return reaction;
  }

  Hook hook_;
  SessionAccess session_;
};

class ObservingHooks final : public Interceptor {
 public:
  explicit ObservingHooks(std::vector<Hook> hooks) : hooks_(std::move(hooks)) {}

  void join(const SessionAccess& access) override {
    session_ = access;
    watcher_.emplace(
        session_.observe(), std::chrono::seconds(10),
        [this](const Numbered& numbered, const std::stop_token& stop) { observe(numbered, stop); });
  }

  void leave() override {
    if (watcher_) watcher_->abandon();
  }

 private:
  void observe(const Numbered& numbered, const std::stop_token& stop) const {
    const json::Value frame = to_frame(session_.info, numbered);
    const std::string event = replace_all(json::View(frame)["event"].text(), "_", "");
    const json::View tool = json::View(frame)["tool_name"];
    for (const Hook& hook : hooks_)
      if (lower(hook.declaration().event) == event && (!tool || hook.matches(tool.text())))
        consult(hook, session_, frame.get_object(), stop);
  }

  std::vector<Hook> hooks_;
  SessionAccess session_;
  std::optional<EventWatcher> watcher_;
};

}  // namespace

Interceptors make_hooks(const std::vector<config::HookDeclaration>& declarations,
                        const std::string& cache) {
  Interceptors all;
  std::vector<Hook> observing;
  for (const config::HookDeclaration& declaration : declarations) {
    if (std::ranges::count(config::answering_events(), declaration.event) > 0)
      all.push_back(std::make_unique<AnsweringHook>(Hook(declaration, cache)));
    else
      observing.emplace_back(declaration, cache);
  }
  if (!observing.empty()) all.push_back(std::make_unique<ObservingHooks>(std::move(observing)));
  return all;
}

}  // namespace rein::hooks
