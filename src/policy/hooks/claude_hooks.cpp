// Fires Claude Code's hook events at the matching points of a session, and applies the replies.

#include "base/text.hpp"
#include "config/claude_names.hpp"
#include "policy/hooks/claude_runner.hpp"
#include "policy/hooks/event_watcher.hpp"

namespace rein::hooks {
namespace {

using namespace std::chrono_literals;
using claude::ClaudeReply;
using json::Object;
using Decision = ClaudeReply::Decision;

std::string type_of(const SubagentInfo& agent) {
  return agent.name.empty() ? "general-purpose" : agent.name;
}

Object about(const SubagentInfo& agent) {
  return agent.id.empty() ? Object()
                          : Object{{"agent_id", agent.id}, {"agent_type", type_of(agent)}};
}

class ClaudeHooks final : public Interceptor {
 public:
  ClaudeHooks(std::vector<config::ClaudeHook> hooks, ClaudeOptions options, Workspace& workspace)
      : runner_(std::move(hooks), std::move(options), workspace) {}

  void join(const SessionAccess& access) override {
    runner_.join(access);
    if (runner_.has("SessionEnd") || runner_.has("Notification"))
      watcher_.emplace(
          access.observe(), 60s,
          [this](const Numbered& next, const std::stop_token& stop) { observe(next.event, stop); });
  }

  void leave() override {
    if (watcher_) watcher_->abandon();
  }

  Reaction on_prompt(const std::string& prompt, const std::stop_token& stop) override {
    if (const bool cleared = std::exchange(cleared_, false);
        !std::exchange(started_, true) || cleared)
      if (auto reason = start(cleared                     ? "clear"
                              : runner_.session().resumed ? "resume"
                                                          : "startup",
                              stop))
        return {Reaction::Action::stop, *reason};
    return stops_if_blocked(runner_.fire({"UserPromptSubmit", {{"prompt", prompt}}}, stop), true);
  }

  void on_clear() override { cleared_ = true; }

  Reaction on_delegation(const std::string& /*prompt*/, const SubagentInfo& agent,
                         const std::stop_token& stop) override {
    ClaudeReply said = runner_.fire({"SubagentStart", about(agent), {type_of(agent)}}, stop);
    tell_if_blocked(said);
    return {said.stop ? Reaction::Action::stop : Reaction::Action::go_on, said.stop.value_or(""),
            rein::join(said.context, "\n\n")};
  }

  Verdict judge(const Proposal& proposal, const std::stop_token& stop) override {
    return verdict_of(fire_for("PreToolUse", proposal, {{"tool_use_id", proposal.call.id}}, stop),
                      proposal);
  }

  Verdict on_question(const Proposal& proposal, const std::stop_token& stop) override {
    return verdict_of(fire_for("PermissionRequest", proposal, {}, stop), proposal);
  }

  [[nodiscard]] bool filters(std::string_view tool) const override {
    return runner_.has("PostToolUse", config::matcher_names(tool));
  }

  Reaction review(const Proposal& proposal, ToolOutput& output,
                  const std::stop_token& stop) override {
    const bool worked = output.status == Status::completed;
    Object fields{{"tool_use_id", proposal.call.id}};
    if (worked) {
      fields["tool_response"] = claude::tool_response(proposal, output);
    } else {
      const int code = output.command ? output.command->exit_code : 0;
      fields["error"] =
          code != 0 ? fmt::format("Exit code {}\n{}", code, output.text) : output.text;
      fields["is_interrupt"] = output.status == Status::cancelled;
    }
    ClaudeReply said =
        fire_for(worked ? "PostToolUse" : "PostToolUseFailure", proposal, std::move(fields), stop);
    if (said.output && worked) {
      output.text = std::move(*said.output);
      output.images.clear();
    }
    if (said.decision == Decision::block)
      said.context.push_back(fmt::format("[a hook says: {}]", said.reason));
    return {said.stop ? Reaction::Action::stop : Reaction::Action::go_on, said.stop.value_or(""),
            runner_.context_with(std::move(said.context))};
  }

  Reaction on_answer(const Ending& ending, const std::stop_token& stop) override {
    const bool delegated = !ending.agent.id.empty();
    if (ending.end.status == RunStatus::failed) {
      if (delegated) return {};
      const std::string& details = ending.end.why.message;
      std::string kind = details.contains("answered 5") ? "server_error" : "unknown";
      if (details.contains("answered 429")) kind = "rate_limit";
      runner_.fire({"StopFailure", {{"error", kind}, {"error_details", details}}, {kind}}, stop);
      return {};
    }
    Object fields = about(ending.agent);
    if (const std::string& folder = runner_.options().agents_folder; delegated && !folder.empty())
      fields["agent_transcript_path"] = fmt::format("{}/{}.jsonl", folder, ending.agent.id);
    fields["stop_hook_active"] = ending.retries > 0;
    fields["last_assistant_message"] = ending.end.text;
    ClaudeReply said =
        delegated ? runner_.fire({"SubagentStop", std::move(fields), {type_of(ending.agent)}}, stop)
                  : runner_.fire({"Stop", std::move(fields)}, stop);
    if (said.stop) return {Reaction::Action::stop, *said.stop};
    if (said.decision == Decision::block) said.context.insert(said.context.begin(), said.reason);
    if (said.context.empty()) return {};
    return {.action = Reaction::Action::retry,
            .reason = runner_.context_with(std::move(said.context)),
            .most_retries = 8};
  }

  Reaction before_compaction(bool requested, const std::stop_token& stop) override {
    const char* trigger = requested ? "manual" : "auto";
    return stops_if_blocked(
        runner_.fire({"PreCompact", {{"trigger", trigger}, {"custom_instructions", ""}}, {trigger}},
                     stop),
        false);
  }

  void after_compaction(bool requested, const std::string& summary,
                        const std::stop_token& stop) override {
    const char* trigger = requested ? "manual" : "auto";
    tell_if_blocked(runner_.fire(
        {"PostCompact", {{"trigger", trigger}, {"compact_summary", summary}}, {trigger}}, stop));
    start("compact", stop);
  }

 private:
  /// Fires SessionStart. Returns the reason if a hook stops the session.
  std::optional<std::string> start(const char* source, const std::stop_token& stop) {
    ClaudeReply said = runner_.fire({"SessionStart", {{"source", source}}, {source}}, stop);
    tell_if_blocked(said);
    runner_.hold(std::move(said.context));
    return said.stop;
  }

  ClaudeReply fire_for(std::string_view event, const Proposal& proposal, Object fields,
                       const std::stop_token& stop) {
    if (!runner_.has(event)) return {};
    const std::vector<std::string> names = config::matcher_names(proposal.call.name);
    json::merge(fields, about(proposal.agent));
    fields["tool_name"] = names[0];
    fields["tool_input"] = claude::tool_input(proposal);
    return runner_.fire({event, std::move(fields), names, &proposal}, stop);
  }

  static Verdict verdict_of(const ClaudeReply& said, const Proposal& proposal) {
    using Action = Verdict::Action;
    constexpr std::array actions{Action::pass, Action::allow, Action::ask, Action::deny};
    Verdict verdict{said.stop ? Action::stop : actions.at(static_cast<std::size_t>(said.decision)),
                    said.stop.value_or(said.reason)};
    verdict.by = "a hook";
    if (verdict.action == Action::ask) verdict.remedy = "Run rein at a terminal.";
    verdict.context = rein::join(said.context, "\n\n");
    if (said.input) verdict.arguments = claude::arguments_from(proposal.call.name, *said.input);
    return verdict;
  }

  Reaction stops_if_blocked(ClaudeReply said, bool with_context) {
    if (said.stop || said.decision == Decision::block)
      return {Reaction::Action::stop, said.stop.value_or(said.reason)};
    return {.context = with_context ? runner_.context_with(std::move(said.context)) : ""};
  }

  void tell_if_blocked(const ClaudeReply& said) {
    if (said.decision == Decision::block)
      runner_.session().announce(event::Notice{Level::warn, "a hook says: " + said.reason});
  }

  void observe(const Event& event, const std::stop_token& stop) {
    if (std::holds_alternative<event::SessionEnd>(event))
      runner_.fire({"SessionEnd", {{"reason", "other"}}, {"other"}}, stop);
    if (std::holds_alternative<event::AskResolved>(event)) reminder_ = {};
    if (const auto* ask = std::get_if<event::Ask>(&event))
      reminder_ = std::jthread([this, message = ask->prompt](const std::stop_token& answered) {
        if (sleep_for(6s, answered))
          runner_.fire({"Notification",
                        {{"notification_type", "permission_prompt"}, {"message", message}},
                        {"permission_prompt"}},
                       answered);
      });
  }

  claude::ClaudeHookRunner runner_;
  bool started_ = false;
  bool cleared_ = false;
  std::jthread reminder_;
  std::optional<EventWatcher> watcher_;
};

}  // namespace

std::unique_ptr<Interceptor> make_claude_hooks(std::vector<config::ClaudeHook> hooks,
                                               ClaudeOptions options, Workspace& workspace) {
  return std::make_unique<ClaudeHooks>(std::move(hooks), std::move(options), workspace);
}

}  // namespace rein::hooks
