#include "agent/task_retries.hpp"

#include <ranges>

#include "agent/agent_loop.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::agent {
namespace {

constexpr std::size_t most_lesson_bytes = 4000;

/// A cancel, an outage, a hook's stop and a spent budget would end the next run in the same way.
bool is_worth_retrying(const event::RunEnd& end) {
  return (end.status == RunStatus::unfinished || end.status == RunStatus::blocked) &&
         end.why.cause == Cause::other;
}

std::string lesson_of(const TaskRetries::Ended& ended) {
  const event::RunEnd& end = ended.end;
  std::string feedback = fmt::format("An earlier attempt failed: {}.", end.why.message);
  if (!end.evidence.files_changed.empty())
    feedback += fmt::format(" It changed {}.", some_of(end.evidence.files_changed, 8, 80));
  add_paragraph(feedback, utf8::head(end.text, 800));
  if (!ended.check_output.empty())
    add_paragraph(feedback,
                  fmt::format("The check ended with:\n{}", utf8::tail(ended.check_output, 800)));
  return feedback;
}

}  // namespace

event::RunEnd TaskRetries::go() {
  const auto all = [&]() -> Result<event::RunEnd> {
    if (parts_.attempts > 0) {
      auto trial = parts_.begin_trial();
      if (!trial) trial.error().message.insert(0, "--attempts cannot be used: ");
      trial_ = REIN_TRY(std::move(trial));
      start_ = REIN_TRY(parts_.journal.tree()).head;
      earlier_prompts_ = parts_.journal.conversation().prompts.size();
    }
    event::RunEnd end = REIN_TRY(with_this_model());
    if (!parts_.escalate.empty() && is_worth_retrying(end))
      end = REIN_TRY(with_stronger_model(std::move(end)));
    if (!trial_ || !is_worth_retrying(end)) return end;
    end.status = RunStatus::unfinished;
    end.why.message = fmt::format("no attempt of {} passed, and {}. In the last, {}", runs_,
                                  end.evidence.files_changed.empty()
                                      ? "the project is as it was"
                                      : "only what someone else changed meanwhile is left",
                                  end.why.message);
    return end;
  };
  const auto end = all();
  return end ? *end : stopped_by(end.error());
}

Result<event::RunEnd> TaskRetries::with_this_model() {
  for (std::size_t attempt = 1;; ++attempt) {
    if (parts_.attempts > 1)
      parts_.journal.notice(Level::info,
                            fmt::format("attempt {} of {} at the task", attempt, parts_.attempts));
    event::RunEnd end = REIN_TRY(run_once());
    if (attempt >= parts_.attempts || !is_worth_retrying(end)) return end;
  }
}

Result<event::RunEnd> TaskRetries::with_stronger_model(event::RunEnd failed) {
  parts_.journal.notice(Level::warn, fmt::format("handing the task to `{}`, since {}",
                                                 parts_.escalate, failed.why.message));
  const std::string own = parts_.binding.name();
  if (const auto changed = parts_.binding.change(parts_.escalate, stop_); !changed) {
    parts_.journal.notice(Level::warn, "it cannot take over: " + changed.error().text());
    return stop_.stop_requested() ? Result<event::RunEnd>(cancelled()) : failed;
  }
  const auto prepared = parts_.prepare_model();
  auto end = prepared ? with_this_model() : std::unexpected(prepared.error());
  // Switch back, so that the next prompt, even after a resume, does not use the stronger model.
  REIN_TRY(parts_.binding.change(own, {}));
  REIN_TRY(parts_.journal.record(parts_.binding.client().info().choice));
  std::ignore = parts_.prepare_model();
  return end;
}

Result<UserMessage> TaskRetries::next_prompt() {
  if (runs_++ == 0) return prompt_;
  parts_.usage_tracker.begin_prompt();
  if (trial_) {
    // Keep what the user said during the last attempt.
    for (const MessagePtr& said :
         parts_.journal.conversation().prompts | std::views::drop(earlier_prompts_ + 1))
      add_paragraph(prompt_.text, std::get<UserMessage>(*said).text);
    REIN_TRY(parts_.journal.move_to(start_));
  }
  UserMessage prompt = prompt_;
  if (!trial_) prompt.origin = Origin::nudge;  // The user's prompt is still in the history.
  add_paragraph(prompt.text, utf8::tail(lessons_, most_lesson_bytes));
  if (trial_) add_paragraph(prompt.text, "Those changes were discarded. Try another way.");
  return prompt;
}

Result<event::RunEnd> TaskRetries::run_once() {
  UserMessage prompt = REIN_TRY(next_prompt());
  parts_.turns.begin_turn();
  Ended ended = parts_.run(std::move(prompt));
  Result<> discarded;
  if (ended.end.status != RunStatus::completed) {
    if (const std::string feedback = lesson_of(ended); !lessons_.contains(feedback))
      add_paragraph(lessons_, feedback);
    if (trial_) discarded = discard(ended.end);
  }
  parts_.turns.end_turn();
  REIN_TRY(discarded);
  return std::move(ended.end);
}

Result<> TaskRetries::discard(event::RunEnd& end) {
  auto left = trial_->discard();
  if (!left) left.error().message.insert(0, "the attempt could not be discarded: ");
  end.evidence.files_changed = REIN_TRY(std::move(left));
  if (!end.evidence.files_changed.empty())
    parts_.journal.notice(Level::warn, "not restored, since someone else has changed them: " +
                                           some_of(end.evidence.files_changed, 8, 200));
  parts_.journal.notice(Level::info, "discarded the attempt: " + end.why.message);
  if (!parts_.journal.conversation().unanswered().empty()) return {};
  return parts_.journal.record(share(UserMessage{
      .text = "That attempt failed, and all its changes were discarded.", .origin = Origin::note}));
}

}  // namespace rein::agent
