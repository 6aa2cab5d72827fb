#include "agent/tool_gate.hpp"

#include <algorithm>
#include <ranges>
#include <thread>

#include "agent/approval.hpp"
#include "agent/image_fitting.hpp"
#include "agent/tool_arguments.hpp"
#include "base/limits.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::agent {
namespace {

constexpr std::size_t most_side_by_side = 8;
constexpr std::size_t longest_chain = 4;

ToolOutput output_of(const Error& error) {
  if (error.cause == Cause::cancelled) return {Status::cancelled, "[cancelled before it ended]"};
  return {error.cause == Cause::timed_out ? Status::timed_out : Status::failed,
          "Error: " + error.text()};
}

ToolOutput not_run() { return {Status::cancelled, "[cancelled: this call did not run]"}; }

}  // namespace

Tool* Gate::find(std::string_view name) const {
  if (parts_.has_tool && !parts_.has_tool(name)) return nullptr;
  for (const auto& tool : parts_.tools)
    if (tool->spec().name == name) return tool.get();
  for (const auto& tool : added_)
    if (tool->spec().name == name) return tool.get();
  return nullptr;
}

std::vector<ToolSpec> Gate::offer(const Harness& harness, Audience audience, Tools added) {
  added_ = std::move(added);
  options_ = harness.tool_options();
  offered_.clear();
  const auto add = [&](const auto& tool) {
    if (find(tool->spec().name) == nullptr) return;
    if (find(tool->spec().name) != tool.get()) return warn_of_hidden(tool->spec().name);
    if (auto spec = harness.offer(*tool, audience)) offered_.push_back(std::move(*spec));
  };
  std::ranges::for_each(parts_.tools, add);
  std::ranges::for_each(added_, add);
  return offered_;
}

void Gate::replace_tools(Tools tools) {
  for (auto& tool : tools)
    for (const auto& old : parts_.tools)
      if (old->spec().name == tool->spec().name && is_among(old->spec().name, "bash job"))
        tool = old;
  parts_.tools = std::move(tools);
}

std::string Gate::take_reset_note() {
  if (!std::exchange(was_reset_, false)) return {};
  Effect effect;
  for (const auto& tool : parts_.tools) tool->add_state(effect);
  if (effect.shell && !effect.shell->is_fresh())
    return "The shell still has its working folder and exported variables, but for secret ones.";
  const auto shows_state = [](const MessagePtr& message) {
    if (const auto* result = std::get_if<ToolResult>(message.get()))
      return result->text.contains("[working folder: ");
    const auto* reply = std::get_if<AssistantMessage>(message.get());
    return reply != nullptr && std::ranges::any_of(reply->calls, [](const ToolCall& call) {
             return call.name == "bash" &&
                    (call.arguments.contains("export ") || call.arguments.contains("/activate"));
           });
  };
  if (std::ranges::none_of(parts_.journal.conversation().history, shows_state)) return {};
  return "The shell starts afresh in the project folder, without your earlier exported variables.";
}

void Gate::warn_of_hidden(const std::string& name) {
  if (!parts_.guards.agent().id.empty() || std::ranges::count(contested_, name) > 0) return;
  contested_.push_back(name);
  parts_.journal.notice(
      Level::warn,
      fmt::format("two tools are named `{}`, and one is left out: a built-in tool comes first, "
                  "then a declared one, then an extension's. Rename one to use both.",
                  name));
}

Proposal Gate::proposal(const PendingCall& pending) const {
  return {pending.call,         pending.arguments,      pending.effect,
          parts_.guards.mode(), parts_.guards.prompt(), parts_.guards.agent()};
}

Gate::Passed Gate::pass(std::span<const ToolCall> calls, std::size_t output_limit,
                        const std::stop_token& stop) {
  read_unseen_.clear();
  Passed passed;
  Result<> recording;
  std::vector<PendingCall> batch;
  const auto flush = [&] {
    run_together(batch, stop);
    for (PendingCall& pending : batch) {
      if (pending.executed || pending.answer) review(pending, stop);
      note_version(pending);
      const MessagePtr result = result_of(pending, stop);
      // After one result is lost, storing a later one would put the results out of order.
      if (recording) recording = parts_.journal.record(result);
      announce(pending, result);
      if (passed.health) passed.health = recording ? pending.health : recording;
      passed.outcomes.push_back(std::move(static_cast<CallOutcome&>(pending)));
    }
    batch.clear();
  };

  for (const ToolCall& call : calls) {
    // Calls that could change a path have ended by now, so the judged path is the one that is used.
    PendingCall pending = prepare(call);
    pending.output_limit = output_limit;
    // A read must not overlap with a subagent that the model meant to go first.
    if (!pending.effect.may_overlap() ||
        (!batch.empty() && batch.back().effect.delegates != pending.effect.delegates))
      flush();
    if (stop.stop_requested() || !passed.health)
      pending.output = not_run();
    else if (pending.tool != nullptr)
      admit(pending, stop);
    const bool alone = !pending.effect.may_overlap() || !pending.health;
    if (alone) flush();  // Again, since a rewrite may have changed what the call does.
    batch.push_back(std::move(pending));
    if (alone || batch.size() == most_side_by_side) flush();
  }
  flush();
  return passed;
}

std::shared_ptr<const ToolResult> Gate::call_within(std::vector<std::string> callers, ToolCall call,
                                                    const std::stop_token& stop) {
  return take_through(std::move(callers), std::move(call), stop).result;
}

Result<CallResult> Gate::call_for_harness(ToolCall call, const std::stop_token& stop) {
  const PendingCall pending = take_through({}, std::move(call), stop);
  if (stop.stop_requested()) return cancelled();
  REIN_TRY(pending.health);
  // A harness takes a result as proof that a check passes, or as the text that it then rewrites.
  if (pending.answer) {
    const Error refusal{"an extension answered the call, so rein has not seen it run",
                        "Let the extension pass this call, or use `--harness guided`."};
    return CallResult{Status::blocked, fmt::format("[blocked: {}]", refusal.text()), refusal};
  }
  return CallResult{pending.result->status, pending.result->text, pending.refusal,
                    pending.external && pending.executed};
}

Gate::PendingCall Gate::take_through(std::vector<std::string> callers, ToolCall call,
                                     const std::stop_token& stop) {
  call.id = random_id(9);
  call.origin = call.origin.value_or("");
  parts_.journal.redactor().hide_keys(call);
  parts_.journal.announce(event::CallProposed{call});
  PendingCall pending = prepare(call);
  pending.output_limit = call.origin->empty() ? limits::tool_output : limits::observed_result;
  pending.callers = std::move(callers);
  if (pending.callers.size() >= longest_chain || std::ranges::count(pending.callers, call.name) > 0)
    pending.output =
        output_of({fmt::format("a chain of calls has at most {} tools, and none twice: {}, {}",
                               longest_chain, join(pending.callers, ", "), call.name)});
  else if (pending.tool != nullptr)
    admit(pending, stop);
  run_together({&pending, 1}, stop);
  if (pending.executed || pending.answer) review(pending, stop);
  const MessagePtr result = result_of(pending, stop);
  announce(pending, result);
  pending.result = {result, &std::get<ToolResult>(*result)};
  return pending;
}

/// Leaves `tool` null if the call is not valid.
Gate::PendingCall Gate::prepare(const ToolCall& call) {
  PendingCall pending{{.call = call}, find(call.name)};
  const Result<> valid =
      pending.tool != nullptr
          ? examine(pending)
          : fail(fmt::format("there is no tool called `{}`", excerpt(call.name, 60)),
                 offered_.empty()
                     ? "Answer in words."
                     : fmt::format("The tools are: {}.",
                                   join(offered_ | std::views::transform(&ToolSpec::name), ", ")));
  if (!valid) {
    pending.tool = nullptr;
    pending.output = output_of(valid.error());
  }
  return pending;
}

Result<> Gate::examine(PendingCall& pending) {
  auto arguments = checked_arguments(pending.call, pending.tool->spec());
  // The hint lists the parameters, and must not show the model those that it was not offered.
  const auto offered = std::ranges::find(offered_, pending.call.name, &ToolSpec::name);
  if (!arguments && offered != offered_.end())
    if (const auto again = checked_arguments(pending.call, *offered); !again)
      arguments.error().hint = again.error().hint;
  pending.arguments = REIN_TRY(std::move(arguments));
  Effect& effect = pending.effect = REIN_TRY(pending.tool->effect(pending.arguments));
  if (!pending.call.origin) pending.tool->add_state(effect);
  if (effect.kind == Effect::Kind::read || effect.kind == Effect::Kind::write)
    effect.spelled =
        std::exchange(effect.subject, REIN_TRY(parts_.workspace.resolve(effect.subject)));
  effect.read_only = effect.kind == Effect::Kind::execute && !effect.unsandboxed &&
                     parts_.guards.planning() && parts_.workspace.read_only() != nullptr;
  return {};
}

void Gate::admit(PendingCall& pending, const std::stop_token& stop) {
  const auto rewrite = [&](const json::Object& arguments) {
    pending.call.arguments = json::dump(arguments);
    auto valid = examine(pending);
    if (!valid) valid.error().message.insert(0, "after a hook rewrote the call, ");
    return valid;
  };
  const auto verdict = parts_.guards.judge(proposal(pending), rewrite, stop);
  if (!verdict) {
    pending.output = output_of(verdict.error());
    return;
  }
  const bool asks =
      verdict->action == Verdict::Action::confirm || verdict->action == Verdict::Action::ask;
  if (asks && parts_.broker.attended() && !parts_.guards.hides(pending.effect.subject))
    if (std::string preview = pending.tool->preview(pending.arguments, context_for(pending, stop));
        !preview.empty())
      pending.effect.detail = utf8::repair(preview);
  const ApprovalResult ruling =
      rule_on(proposal(pending), *verdict, parts_.guards, parts_.broker, parts_.journal, stop);
  pending.context = verdict->context;
  pending.approved = ruling.approval == Approval::approved;
  if (pending.approved) pending.answer = verdict->answer;
  pending.external = verdict->external;
  if (pending.approved && pending.external) parts_.guards.attempts().note_external();
  pending.refusal = ruling.refusal;
  pending.output = ruling.approval == Approval::denied
                       ? ToolOutput{Status::blocked, ruling.for_model}
                       : not_run();
  if (verdict->action == Verdict::Action::stop) pending.health = stopped_by_hook(verdict->reason);
  parts_.journal.announce(event::PermissionDecision{pending.call, ruling.approval, ruling.by,
                                                    pending.refusal.text(),
                                                    pending.under_way && !pending.approved});
}

void Gate::run_together(std::span<PendingCall> batch, const std::stop_token& stop) {
  if (batch.empty()) return;
  for (PendingCall& pending : batch)
    if (pending.approved && !pending.answer && pending.effect.may_change() &&
        !stop.stop_requested())
      take_refusal(pending, before_change(pending.effect, stop));
  std::vector<std::jthread> others;
  for (PendingCall& pending : batch.subspan(1))
    others.emplace_back([&, one = &pending] { execute(*one, stop); });
  execute(batch.front(), stop);
}

void Gate::take_refusal(PendingCall& pending, const Result<>& recorded) {
  if (recorded) return;
  if (recorded.error().cause != Cause::blocked) return void(pending.health = recorded);
  pending.approved = false;
  pending.refusal = {recorded.error().message, recorded.error().hint};
  pending.output.status = Status::blocked;
  if (!pending.executed) pending.output.text.clear();
  add_paragraph(pending.output.text, fmt::format("[blocked: {}]", pending.refusal.text()));
}

std::optional<SeenFile> Gate::version_known(const std::string& path) const {
  for (const FileVersions* versions : {&read_unseen_, &parts_.journal.conversation().files})
    if (const auto found = versions->find(path); found != versions->end())
      return found->second.version.empty() ? std::nullopt : std::optional(found->second);
  return std::nullopt;
}

ToolContext Gate::context_for(PendingCall& pending, const std::stop_token& stop) {
  const bool live = !parts_.guards.filters(pending.call.name);
  Workspace* other = pending.effect.unsandboxed ? parts_.workspace.outside() : nullptr;
  if (pending.effect.read_only) other = parts_.workspace.read_only();
  return {.workspace = other != nullptr ? *other : parts_.workspace,
          .target = pending.effect.subject,
          .seen = pending.call.origin ? std::nullopt : version_known(pending.effect.subject),
          .secrets = parts_.secrets,
          .output_limit = pending.output_limit,
          .progress =
              [this, &pending, live](std::string_view text) {
                if (live)
                  parts_.journal.announce(event::ToolProgress{pending.call.id, std::string(text)});
              },
          .hidden = [this](const std::string& path) { return parts_.guards.hides(path); },
          .stop = stop,
          .options = pending.call.origin ? ToolOptions() : options_,
          .for_model = !pending.call.origin,
          // Bypass the editor during a trial, which cannot undo writes to its buffers.
          .buffers = parts_.guards.attempts().in_trial() ? nullptr : parts_.buffers.get(),
          .shell = pending.effect.shell,
          .ask =
              [this, &pending](event::Ask question, const std::stop_token& token) {
                const bool plan = question.kind == AskKind::plan;
                question.tool_id = pending.call.id;
                auto answer = parts_.broker.ask(std::move(question), token);
                if (plan && answer && answer->decision == Decision::allow)
                  parts_.guards.set_planning(false);
                return answer;
              },
          .judge_again =
              [this, &pending, stop](const json::Object& arguments) {
                return judge_again(pending, arguments, stop);
              },
          .call =
              [this, &pending](ToolCall call, const std::stop_token& token) {
                std::vector<std::string> callers = pending.callers;
                callers.push_back(pending.call.name);
                return call_within(std::move(callers), std::move(call), token);
              }};
}

std::optional<ToolOutput> Gate::judge_again(PendingCall& pending, const json::Object& arguments,
                                            const std::stop_token& stop) {
  ToolCall call = pending.call;
  call.arguments = json::dump(arguments);
  PendingCall again = prepare(call);
  again.under_way = true;
  again.output_limit = pending.output_limit;
  if (again.tool != nullptr) admit(again, stop);
  if (again.answer) {
    execute(again, stop);
    return std::move(again.output);
  }
  if (again.approved && again.arguments == arguments) return std::nullopt;
  pending.refusal = again.refusal;
  pending.health = again.health;
  return again.approved ? output_of({"a hook changed the call when it had begun"})
                        : std::move(again.output);
}

void Gate::execute(PendingCall& pending, const std::stop_token& stop) {
  if (!pending.approved) return;
  pending.output = not_run();
  if (stop.stop_requested() || !pending.health) return;
  pending.executed = !pending.answer;
  const Effect& effect = pending.effect;
  if (pending.executed && parts_.turns != nullptr && effect.may_change() &&
      effect.kind != Effect::Kind::write && !effect.lingers && !effect.delegates)
    pending.watch = parts_.turns->watch();
  auto output = catching([&] {
    const ToolContext context = context_for(pending, stop);
    return pending.answer ? pending.answer(context) : pending.tool->run(pending.arguments, context);
  });
  if (!output && output.error().cause == Cause::disk_full)
    pending.health = std::unexpected(output.error());
  pending.output = output ? std::move(*output) : output_of(output.error());
}

void Gate::review(PendingCall& pending, const std::stop_token& stop) {
  ToolOutput& output = pending.output;
  const std::string shown = output.saved.empty() && !output.seen ? "" : output.text;
  const Reaction reaction = parts_.guards.review(proposal(pending), output, stop);
  if (output.seen && pending.effect.only_reads() && !output.text.contains(shown))
    output.seen->lines = {};
  const bool filtered = output.text != shown && parts_.guards.filters(pending.call.name);
  // After the hooks, so that what a formatter makes of a file counts as part of the change.
  if (pending.executed && pending.effect.may_change())
    take_refusal(pending, after_change(pending.effect));
  if (const auto watch = std::move(pending.watch); watch && output.diff.empty())
    output.diff = watch->finish(std::bind_front(&Guards::hides, &parts_.guards));
  add_paragraph(pending.context, reaction.context);
  if (reaction.action == Reaction::Action::stop && pending.health)
    pending.health = stopped_by_hook(reaction.reason);
  if (output.saved.empty() || !filtered) return;
  // The hook saw only the head and the tail, so what it censored must not stay in the saved file.
  auto withheld = parts_.workspace.write(output.saved, "[withheld: a hook changed this output]");
  if (withheld) return;
  withheld.error().message.insert(0, "output that a hook changed is still on disk: ");
  pending.health = std::move(withheld);
}

void Gate::note_version(const PendingCall& pending) {
  const auto& seen = pending.output.seen;
  if (!seen) return;
  if (pending.effect.kind == Effect::Kind::write) read_unseen_.erase(seen->path);
  if (pending.effect.kind == Effect::Kind::read)
    read_unseen_.try_emplace(seen->path, version_known(seen->path).value_or(SeenFile()));
}

MessagePtr Gate::result_of(PendingCall& pending, const std::stop_token& stop) const {
  ToolOutput& output = pending.output;
  // Hooks may have made the text longer than a tool's output limit.
  std::string text = cut_middle(output.text, pending.output_limit + 1000);
  add_paragraph(text, cut_middle(pending.context, pending.output_limit));
  if (output.text.size() > pending.output_limit + 1000 ||
      pending.context.size() > pending.output_limit)
    add_paragraph(text,
                  fmt::format("[That was over the limit of {} bytes.]", pending.output_limit));
  fit_images(output.images, text, parts_.journal, stop);
  return share(ToolResult{pending.call.id, pending.call.name, output.status,
                          parts_.journal.redactor().clean(text), std::move(output.images),
                          output.seen});
}

void Gate::announce(PendingCall& pending, const MessagePtr& result) {
  ToolOutput& output = pending.output;
  // A hook that censors the output has not seen the diff.
  if (parts_.guards.filters(pending.call.name)) output.diff.clear();
  parts_.journal.announce(
      event::CallEnded{pending.call,
                       pending.executed,
                       {result, &std::get<ToolResult>(*result)},
                       cut_middle(utf8::repair(output.diff), limits::tool_output)});
}

Result<> Gate::close_unanswered() {
  for (const ToolCall& call : parts_.journal.conversation().unanswered())
    REIN_TRY(
        parts_.journal.record(share(ToolResult{call.id, call.name, Status::cancelled,
                                               "[interrupted: rein stopped before this call had a "
                                               "result. It may have run in part or not at "
                                               "all, so check before you repeat it.]"})));
  return {};
}

}  // namespace rein::agent
