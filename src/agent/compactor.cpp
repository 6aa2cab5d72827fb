#include "agent/compactor.hpp"

#include "base/limits.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

constexpr std::string_view summary_request =
    "Write a summary of the record above for the agent that will go on with the work. Say what was "
    "asked, what was done and learned, which files changed, which commands failed, and what is "
    "left. "
    "Keep exact names. Be brief, and claim nothing that the record does not show.";

}  // namespace

Compactor::Compactor(Journal& journal, ModelClient& model, Guards& guards, const Preamble& preamble)
    : journal_(journal),
      model_(model),
      guards_(guards),
      preamble_tokens_(estimate_tokens(preamble)) {
  if (preamble_tokens_ > model.window() / 2)
    journal.notice(Level::warn,
                   fmt::format("the system prompt, AGENTS.md and tools take about {} of the "
                               "window's {} tokens, which leaves little for the work",
                               preamble_tokens_, model.window()));
}

std::size_t Compactor::output_limit(std::size_t calls) const {
  const std::size_t tokens = std::min(model_.window() / 4, room().for_history() * 2 / 3 / calls);
  return std::clamp<std::size_t>(tokens * 3, 1000,
                                 limits::tool_output);  // Code runs near three bytes a token.
}

Result<> Compactor::check_fits(std::size_t tokens) const {
  const std::size_t needed = preamble_tokens_ + tokens;
  if (needed < model_.window()) return {};
  return fail(
      fmt::format("the request needs about {} tokens, and the model's window has {}", needed,
                  model_.window()),
      "Shorten the prompt or AGENTS.md, give the model a file to read in parts, or use a larger "
      "window (`contextWindow`, and the server's own setting).");
}

Result<> Compactor::keep_room(const std::stop_token& stop) {
  const Conversation& conversation = journal_.conversation();
  if (room().used(conversation) > room().limit()) {
    Compaction plan = plan_compaction(conversation, room(), Urgency::filling);
    // A hook may hold compaction back for as long as the request still fits.
    const auto done = plan == Compaction() ? Result<>() : announced(std::move(plan), false, stop);
    if (!done && done.error().cause != Cause::blocked) return done;
  }
  return check_fits(conversation.history_tokens);
}

Result<> Compactor::compact(Urgency urgency, const std::stop_token& stop) {
  return announced(plan_compaction(journal_.conversation(), room(), urgency),
                   urgency == Urgency::requested, stop);
}

Result<> Compactor::announced(Compaction plan, bool requested, const std::stop_token& stop) {
  const Conversation& conversation = journal_.conversation();
  const std::string id = random_id(8);
  journal_.announce(
      event::PreCompact{id, conversation.history.size(), conversation.history_tokens});
  Result<> done = carry_out(std::move(plan), requested, stop);
  event::PostCompact end{id, conversation.history.size(), conversation.history_tokens};
  if (!done) {
    end.status = done.error().cause == Cause::cancelled ? Status::cancelled : Status::failed;
    end.error = done.error().text();
  }
  journal_.announce(std::move(end));
  return done;
}

Result<> Compactor::carry_out(Compaction plan, bool requested, const std::stop_token& stop) {
  if (plan == Compaction()) return fail("there is nothing old enough to compact");
  if (const Reaction reaction = guards_.before_compaction(requested, stop);
      reaction.action == Reaction::Action::stop)
    return stopped_by_hook(reaction.reason);
  const Conversation& conversation = journal_.conversation();
  if (plan.dropped > 0) {
    const std::string notes =
        REIN_TRY(notes_on(std::span(conversation.history).first(plan.dropped), stop));
    plan.summary = summary_message(conversation, plan, notes, room());
  }
  REIN_TRY(journal_.record(plan));
  guards_.after_compaction(requested, plan.summary, stop);
  return {};
}

Result<std::string> Compactor::notes_on(std::span<const MessagePtr> messages,
                                        const std::stop_token& stop) {
  const std::size_t window = model_.window();
  const auto preamble = std::make_shared<const Preamble>(
      Preamble{.system = "You summarise the record of a coding agent's work.",
               .max_output = std::min<std::size_t>(window / 4, 8000),
               .for_compaction = true});
  const History sent = model_.as_sent(messages);
  // Half the window, at three bytes a token.
  const std::string record = transcribe(sent, std::min<std::size_t>(window * 3 / 2, 400'000));
  const History request{share(
      UserMessage{.text = fmt::format("<record>\n{}</record>\n\n{}", record, summary_request)})};
  const auto reply = model_.ask({preamble, request}, std::nullopt, stop);
  if (reply && !trim(reply->message.text).empty()) return std::string(trim(reply->message.text));
  if (stop.stop_requested()) return cancelled();
  // Fall back to an extract: a rough record lets the work continue.
  journal_.notice(Level::warn,
                  fmt::format("the model wrote no summary{}; an extract stands in for it",
                              reply ? "" : fmt::format(" ({})", reply.error().error.message)));
  return transcribe(sent, window / 4);
}

}  // namespace rein::agent
