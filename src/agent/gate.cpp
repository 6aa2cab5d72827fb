#include "agent/gate.hpp"

#include <algorithm>
#include <thread>

#include "agent/approval.hpp"
#include "agent/arguments.hpp"
#include "base/ids.hpp"
#include "base/limits.hpp"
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
  for (const auto& tool : parts_.tools)
    if (tool->spec().name == name) return tool.get();
  for (const auto& tool : added_)
    if (tool->spec().name == name) return tool.get();
  return nullptr;
}

std::vector<ToolSpec> Gate::offer(Audience audience, std::vector<std::shared_ptr<Tool>> added) {
  added_ = std::move(added);
  std::vector<ToolSpec> all;
  const auto add = [&](const auto& tool) {
    if (find(tool->spec().name) != tool.get()) return warn_of_hidden(tool->spec().name);
    if (auto spec = tool->offer(audience)) all.push_back(std::move(*spec));
  };
  std::ranges::for_each(parts_.tools, add);
  std::ranges::for_each(added_, add);
  offered_.clear();
  std::ranges::transform(all, std::back_inserter(offered_), &ToolSpec::name);
  return all;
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

Proposal Gate::proposal(const Ticket& ticket) const {
  return {ticket.call,          ticket.arguments,       ticket.effect,
          parts_.guards.mode(), parts_.guards.prompt(), parts_.guards.agent()};
}

Gate::Passed Gate::pass(std::span<const ToolCall> calls, std::size_t output_limit,
                        const std::stop_token& stop) {
  read_unseen_.clear();
  Passed passed;
  Result<> recording;
  std::vector<Ticket> batch;
  const auto flush = [&] {
    run_together(batch, stop);
    for (Ticket& ticket : batch) {
      if (ticket.executed) review(ticket, stop);
      note_version(ticket);
      const MessagePtr result = result_of(ticket);
      // After one result is lost, storing a later one would put the results out of order.
      if (recording) recording = parts_.journal.record(result);
      announce(ticket, result);
      if (passed.health) passed.health = recording ? ticket.health : recording;
      passed.outcomes.push_back(std::move(static_cast<Outcome&>(ticket)));
    }
    batch.clear();
  };

  for (const ToolCall& call : calls) {
    // Whatever could change a path has ended by now, so the path that is judged is the one used.
    Ticket ticket = prepare(call);
    ticket.output_limit = output_limit;
    // A read must not overlap with a sub-agent that the model meant to go first.
    if (!ticket.effect.may_overlap() ||
        (!batch.empty() && batch.back().effect.delegates != ticket.effect.delegates))
      flush();
    if (stop.stop_requested() || !passed.health)
      ticket.output = not_run();
    else if (ticket.tool != nullptr)
      admit(ticket, stop);
    const bool alone = !ticket.effect.may_overlap() || !ticket.health;
    if (alone) flush();  // Again, since a rewrite may have changed what the call does.
    batch.push_back(std::move(ticket));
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
  const Ticket ticket = take_through({}, std::move(call), stop);
  if (stop.stop_requested()) return cancelled();
  REIN_TRY(ticket.health);
  return CallResult{ticket.result->status, ticket.result->text, ticket.refusal,
                    ticket.external && ticket.executed};
}

Gate::Ticket Gate::take_through(std::vector<std::string> callers, ToolCall call,
                                const std::stop_token& stop) {
  call.id = random_id(9);
  call.origin = call.origin.value_or("");
  call.arguments = parts_.secrets.only_keys().redact(std::move(call.arguments));
  parts_.journal.announce(event::CallProposed{call});
  Ticket ticket = prepare(call);
  ticket.output_limit = call.origin->empty() ? limits::tool_output : limits::observed_result;
  ticket.callers = std::move(callers);
  if (ticket.callers.size() >= longest_chain || std::ranges::count(ticket.callers, call.name) > 0)
    ticket.output =
        output_of({fmt::format("a chain of calls has at most {} tools, and none twice: {}, {}",
                               longest_chain, join(ticket.callers, ", "), call.name)});
  else if (ticket.tool != nullptr)
    admit(ticket, stop);
  run_together({&ticket, 1}, stop);
  if (ticket.executed) review(ticket, stop);
  const MessagePtr result = result_of(ticket);
  announce(ticket, result);
  ticket.result = {result, &std::get<ToolResult>(*result)};
  return ticket;
}

/// Leaves `tool` null if the call is not valid.
Gate::Ticket Gate::prepare(const ToolCall& call) {
  Ticket ticket{{.call = call}, find(call.name)};
  const Result<> valid =
      ticket.tool != nullptr
          ? examine(ticket)
          : fail(fmt::format("there is no tool called `{}`", excerpt(call.name, 60)),
                 offered_.empty() ? "Answer in words."
                                  : fmt::format("The tools are: {}.", join(offered_, ", ")));
  if (!valid) {
    ticket.tool = nullptr;
    ticket.output = output_of(valid.error());
  }
  return ticket;
}

Result<> Gate::examine(Ticket& ticket) {
  ticket.arguments = REIN_TRY(checked_arguments(ticket.call, ticket.tool->spec()));
  Effect& effect = ticket.effect = REIN_TRY(ticket.tool->effect(ticket.arguments));
  if (effect.kind == Effect::Kind::read || effect.kind == Effect::Kind::write)
    effect.spelled =
        std::exchange(effect.subject, REIN_TRY(parts_.workspace.resolve(effect.subject)));
  return {};
}

void Gate::admit(Ticket& ticket, const std::stop_token& stop) {
  const auto rewrite = [&](const json::Object& arguments) {
    ticket.call.arguments = json::dump(arguments);
    auto valid = examine(ticket);
    if (!valid) valid.error().message.insert(0, "after a hook rewrote the call, ");
    return valid;
  };
  const auto verdict = parts_.guards.judge(proposal(ticket), rewrite, stop);
  if (!verdict) {
    ticket.output = output_of(verdict.error());
    return;
  }
  const bool asks =
      verdict->action == Verdict::Action::confirm || verdict->action == Verdict::Action::ask;
  if (asks && parts_.broker.attended() && !parts_.guards.hides(ticket.effect.subject))
    if (std::string preview = ticket.tool->preview(ticket.arguments, context_for(ticket, stop));
        !preview.empty())
      ticket.effect.detail = parts_.secrets.redact(utf8::repair(preview));
  const Ruling ruling =
      rule_on(proposal(ticket), *verdict, parts_.guards, parts_.broker, parts_.journal, stop);
  ticket.context = verdict->context;
  ticket.approved = ruling.approval == Approval::approved;
  ticket.external = verdict->external;
  if (ticket.approved && ticket.external) parts_.guards.attempts().note_external();
  ticket.refusal = {parts_.secrets.redact(ruling.refusal.message),
                    parts_.secrets.redact(ruling.refusal.hint)};
  ticket.output = ruling.approval == Approval::denied
                      ? ToolOutput{Status::blocked, ruling.for_model}
                      : not_run();
  if (verdict->action == Verdict::Action::stop) ticket.health = stopped_by_hook(verdict->reason);
  parts_.journal.announce(event::PermissionDecision{ticket.call, ruling.approval, ruling.by,
                                                    ticket.refusal.text(),
                                                    ticket.under_way && !ticket.approved});
}

void Gate::run_together(std::span<Ticket> tickets, const std::stop_token& stop) {
  if (tickets.empty()) return;
  for (Ticket& ticket : tickets)
    if (ticket.approved && ticket.effect.may_change() && !stop.stop_requested())
      take_refusal(ticket, before_change(ticket.effect, stop));
  std::vector<std::jthread> others;
  for (Ticket& ticket : tickets.subspan(1))
    others.emplace_back([&, one = &ticket] { execute(*one, stop); });
  execute(tickets.front(), stop);
}

void Gate::take_refusal(Ticket& ticket, const Result<>& recorded) {
  if (recorded) return;
  if (recorded.error().cause != Cause::blocked) return void(ticket.health = recorded);
  ticket.approved = false;
  ticket.refusal = {recorded.error().message, recorded.error().hint};
  ticket.output.status = Status::blocked;
  if (!ticket.executed) ticket.output.text.clear();
  add_paragraph(ticket.output.text, fmt::format("[blocked: {}]", ticket.refusal.text()));
}

std::optional<SeenFile> Gate::version_known(const std::string& path) const {
  for (const FileVersions* versions : {&read_unseen_, &parts_.journal.conversation().files})
    if (const auto found = versions->find(path); found != versions->end())
      return found->second.version.empty() ? std::nullopt : std::optional(found->second);
  return std::nullopt;
}

ToolContext Gate::context_for(Ticket& ticket, const std::stop_token& stop) {
  const bool live = !parts_.guards.filters(ticket.call.name);
  Workspace* outside = ticket.effect.unsandboxed ? parts_.workspace.outside() : nullptr;
  return {.workspace = outside != nullptr ? *outside : parts_.workspace,
          .target = ticket.effect.subject,
          .seen = ticket.call.origin ? std::nullopt : version_known(ticket.effect.subject),
          .secrets = parts_.secrets,
          .output_limit = ticket.output_limit,
          .progress =
              [this, &ticket, live](std::string_view text) {
                if (live)
                  parts_.journal.announce(event::ToolProgress{ticket.call.id, std::string(text)});
              },
          .hidden = [this](const std::string& path) { return parts_.guards.hides(path); },
          .stop = stop,
          .guidance = ticket.call.origin ? Guidance::none() : guidance_,
          .for_model = !ticket.call.origin,
          // A trial cannot take back what an editor was given.
          .buffers = parts_.guards.attempts().in_trial() ? nullptr : parts_.buffers.get(),
          .ask =
              [this, &ticket](event::Ask question, const std::stop_token& token) {
                const bool plan = question.kind == AskKind::plan;
                question.tool_id = ticket.call.id;
                auto answer = parts_.broker.ask(std::move(question), token);
                if (plan && answer && answer->decision == Decision::allow)
                  parts_.guards.set_planning(false);
                return answer;
              },
          .judge_again =
              [this, &ticket, stop](const json::Object& arguments) {
                return judge_again(ticket, arguments, stop);
              },
          .call =
              [this, &ticket](ToolCall call, const std::stop_token& token) {
                std::vector<std::string> callers = ticket.callers;
                callers.push_back(ticket.call.name);
                return call_within(std::move(callers), std::move(call), token);
              }};
}

std::optional<ToolOutput> Gate::judge_again(Ticket& ticket, const json::Object& arguments,
                                            const std::stop_token& stop) {
  ToolCall call = ticket.call;
  call.arguments = json::dump(arguments);
  Ticket again = prepare(call);
  again.under_way = true;
  if (again.tool != nullptr) admit(again, stop);
  if (again.approved && again.arguments == arguments) return std::nullopt;
  ticket.refusal = again.refusal;
  ticket.health = again.health;
  return again.approved ? output_of({"a hook changed the call when it had begun"})
                        : std::move(again.output);
}

void Gate::execute(Ticket& ticket, const std::stop_token& stop) {
  if (!ticket.approved) return;
  ticket.output = not_run();
  if (stop.stop_requested() || !ticket.health) return;
  ticket.executed = true;
  auto output =
      catching([&] { return ticket.tool->run(ticket.arguments, context_for(ticket, stop)); });
  if (!output && output.error().cause == Cause::disk_full)
    ticket.health = std::unexpected(output.error());
  ticket.output = output ? std::move(*output) : output_of(output.error());
}

void Gate::review(Ticket& ticket, const std::stop_token& stop) {
  ToolOutput& output = ticket.output;
  const std::string shown = output.saved.empty() && !output.seen ? "" : output.text;
  const Reaction reaction = parts_.guards.review(proposal(ticket), output, stop);
  if (output.seen && ticket.effect.only_reads() && !output.text.contains(shown))
    output.seen->lines = {};
  const bool censored = output.text != shown && parts_.guards.filters(ticket.call.name);
  // After the hooks, so that what a formatter makes of a file counts as part of the change.
  if (ticket.effect.may_change()) take_refusal(ticket, after_change(ticket.effect));
  add_paragraph(ticket.context, reaction.context);
  if (reaction.action == Reaction::Action::stop && ticket.health)
    ticket.health = stopped_by_hook(reaction.reason);
  if (output.saved.empty() || !censored) return;
  // The hook saw only head and tail. What it censored there must not wait whole in the saved file.
  auto withheld = parts_.workspace.write(output.saved, "[withheld: a hook changed this output]");
  if (withheld) return;
  withheld.error().message.insert(0, "output that a hook changed is still on disk: ");
  ticket.health = std::move(withheld);
}

void Gate::note_version(const Ticket& ticket) {
  const auto& seen = ticket.output.seen;
  if (!seen) return;
  if (ticket.effect.kind == Effect::Kind::write) read_unseen_.erase(seen->path);
  if (ticket.effect.kind == Effect::Kind::read)
    read_unseen_.try_emplace(seen->path, version_known(seen->path).value_or(SeenFile()));
}

MessagePtr Gate::result_of(Ticket& ticket) const {
  ToolOutput& output = ticket.output;
  // Hooks may say more than a tool may.
  std::string text = cut_middle(output.text, ticket.output_limit + 1000);
  add_paragraph(text, cut_middle(ticket.context, ticket.output_limit));
  if (output.text.size() > ticket.output_limit + 1000 ||
      ticket.context.size() > ticket.output_limit)
    add_paragraph(text, fmt::format("[That was over the limit of {} bytes.]", ticket.output_limit));
  return share(ToolResult{ticket.call.id, ticket.call.name, output.status,
                          parts_.secrets.redact(utf8::repair(text)), std::move(output.images),
                          output.seen});
}

void Gate::announce(Ticket& ticket, const MessagePtr& result) {
  ToolOutput& output = ticket.output;
  // A hook that censors the output has not seen the diff.
  if (parts_.guards.filters(ticket.call.name)) output.diff.clear();
  parts_.journal.announce(event::CallEnded{
      ticket.call,
      ticket.executed,
      {result, &std::get<ToolResult>(*result)},
      cut_middle(parts_.secrets.redact(utf8::repair(output.diff)), limits::tool_output)});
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
