// The part of AgentLoop that serves a harness which leads the run itself.

#include "agent/agent_loop.hpp"

namespace rein::agent {

RunContext AgentLoop::make_context() {
  return {.workspace = parts_.workspace,
          .prompter = parts_.prompter,
          .history = parts_.journal.conversation().history,
          .tools = first_preamble_->tools,
          .stop = stop_,
          .task = parts_.rules.task,
          .planning = parts_.guards.planning(),
          .verify = parts_.rules.verify,
          .hides = [this](const std::string& path) { return parts_.guards.hides(path); },
          .ask = std::bind_front(&AgentLoop::ask_for_harness, this),
          .call = std::bind_front(&AgentLoop::call_for_harness, this),
          .run_verify = [this] { return run_verify(); },
          .begin_trial = parts_.begin_trial};
}

Result<Reply> AgentLoop::ask_for_harness(Preamble preamble, const History& history) {
  if (!halt_) halt_ = reached_cap(++step_);
  if (halt_) return std::unexpected(halt_->why);
  const auto shared = std::make_shared<const Preamble>(std::move(preamble));
  auto reply = parts_.binding.with_fallback(
      [&] { return parts_.binding.client().ask_aside(shared, history, step_, stop_); }, stop_);
  if (!reply) return std::unexpected(reply.error().error);
  harness_usage_ += reply->message.usage;
  reply->message.calls.clear();
  announce_reply(*reply);
  return std::move(*reply);
}

Result<CallResult> AgentLoop::call_for_harness(const std::string& tool,
                                               const json::Object& arguments) {
  if (halt_) return std::unexpected(halt_->why);
  auto result =
      parts_.gate.call_for_harness({.name = tool, .arguments = json::dump(arguments)}, stop_);
  if (!result) halt_ = stopped_by(result.error());
  if (result && result->status != Status::blocked) ++harness_calls_;
  return result;
}

AgentLoop::Next AgentLoop::run_harness() {
  auto led = parts_.binding.harness().lead(context_);
  if (!led && !halt_) halt_ = stopped_by(led.error());
  if (halt_) led = halt_;
  if (!*led) return std::nullopt;
  event::RunEnd end = std::move(**led);
  // The report is stored as a reply, but unlike a reply it may quote files and output.
  parts_.journal.redactor().hide(end.text);
  end.evidence.tools_run = harness_calls_;
  evidence_.adopt(end.evidence);
  if (end.evidence.verified) evidence_.checked(*end.evidence.verified);
  // The harness's requests are not in the history, so their tokens must not count as its size.
  harness_usage_.input = harness_usage_.cached = 0;
  const Reply report{
      .message = {.text = end.text.empty() ? end.why.message : end.text, .usage = harness_usage_}};
  REIN_TRY(parts_.journal.record(share(report.message)));
  if (end.text.empty() || end.text == written_) return end;
  parts_.journal.announce(event::TurnStart{step_ + 1});
  if (!parts_.binding.client().holds_back()) parts_.journal.announce(event::TextDelta{end.text});
  announce_reply(report);
  return end;
}

}  // namespace rein::agent
