#include "agent/command_queue.hpp"

#include <algorithm>

namespace rein::agent {
namespace {

std::string_view command_id_of(const CommandQueue::Work& work) {
  if (const auto* prompt = std::get_if<command::Prompt>(&work)) return prompt->command_id;
  if (const auto* request = std::get_if<command::Request>(&work)) return request->id.command_id;
  return {};
}

}  // namespace

Result<> CommandQueue::push(Work work, bool between_steps) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return fail(session_has_ended);
  add(std::move(work), between_steps);
  return {};
}

void CommandQueue::push_after(event::Response response, command::Prompt prompt) {
  const std::scoped_lock lock(mutex_);
  response.prompted = !closed_;
  if (closed_) response.error = {session_has_ended};
  journal_.announce(std::move(response));
  if (!closed_) add(std::move(prompt), false);
}

void CommandQueue::add(Work work, bool between_steps) {
  QueuedWork& job =
      jobs_.emplace_back(QueuedWork{std::move(work), stop_.get_token(), between_steps});
  if (auto* prompt = std::get_if<command::Prompt>(&job.work)) {
    prompt->text = journal_.redactor().clean(prompt->text);
    job.between_steps = prompt->steer && !prompt->task && !prompt->first_call;
    job.queued = open_prompts_++ > 0;
    journal_.announce(event::UserPromptSubmit{prompt->text, job.queued, prompt->images.size(),
                                              prompt->steer, prompt->by, prompt->command_id});
  }
  changed_.notify_one();
}

Result<> CommandQueue::withdraw(const command::Withdraw& wanted) {
  const std::scoped_lock lock(mutex_);
  const auto last =
      std::find_if(jobs_.rbegin(), jobs_.rend(), [](const QueuedWork& job) { return job.queued; });
  if (last == jobs_.rend()) return fail("no prompt is waiting");
  if (!wanted.text.empty() && std::get<command::Prompt>(last->work).text != wanted.text)
    return fail("another prompt is the newest by now");
  --open_prompts_;
  journal_.announce(event::PromptWithdrawn{std::get<command::Prompt>(std::move(last->work))});
  jobs_.erase(std::next(last).base());
  return {};
}

void CommandQueue::cancel() {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;  // The token is already stopped, and must not be replaced.
  std::stop_source old = std::exchange(stop_, {});
  // Queued requests survive the cancel, since users interrupt a run to have them served sooner.
  for (QueuedWork& job : jobs_)
    if (std::holds_alternative<command::Request>(job.work) && !job.stop.stop_requested())
      job.stop = stop_.get_token();
  old.request_stop();
  current_stop_.request_stop();
}

void CommandQueue::cancel_only(std::string_view command_id) {
  const std::scoped_lock lock(mutex_);
  std::stop_source stopped;
  stopped.request_stop();
  for (QueuedWork& job : jobs_)
    if (command_id_of(job.work) == command_id) job.stop = stopped.get_token();
  if (current_id_ == command_id) current_stop_.request_stop();
}

void CommandQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  stop_.request_stop();
  current_stop_.request_stop();
  changed_.notify_one();
}

void CommandQueue::close_when_idle() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  changed_.notify_one();
}

CommandQueue::QueuedWork CommandQueue::take(const std::deque<QueuedWork>::iterator& job) {
  QueuedWork taken = std::move(*job);
  jobs_.erase(job);
  if (const auto* prompt = std::get_if<command::Prompt>(&taken.work); taken.queued)
    journal_.announce(
        event::PromptTaken{prompt->text, prompt->images.size(), prompt->by, prompt->command_id});
  return taken;
}

std::optional<CommandQueue::QueuedWork> CommandQueue::pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return closed_ || closing_ || !jobs_.empty(); });
  if (jobs_.empty()) {
    closed_ = true;
    return std::nullopt;
  }
  QueuedWork job = take(jobs_.begin());
  current_id_ = command_id_of(job.work);
  current_stop_ = {};
  if (!job.stop.stop_requested()) job.stop = current_stop_.get_token();
  return job;
}

std::optional<CommandQueue::QueuedWork> CommandQueue::pop_between_steps() {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(jobs_, &QueuedWork::between_steps);
  if (found == jobs_.end()) return std::nullopt;
  if (std::holds_alternative<command::Prompt>(found->work))
    --open_prompts_;  // A steering prompt joins the running one.
  return take(found);
}

std::optional<CommandQueue::QueuedWork> CommandQueue::pop_replay() {
  const std::scoped_lock lock(mutex_);
  const auto* request =
      jobs_.empty() ? nullptr : std::get_if<command::Request>(&jobs_.front().work);
  if (request == nullptr || !std::holds_alternative<command::LoadHistory>(request->what))
    return std::nullopt;
  return take(jobs_.begin());
}

void CommandQueue::prompt_ended(event::RunEnd end) {
  const std::scoped_lock lock(mutex_);
  --open_prompts_;
  journal_.announce(std::move(end));
}

bool CommandQueue::has_prompt() {
  const std::scoped_lock lock(mutex_);
  return open_prompts_ > 0;
}

bool CommandQueue::is_closed() {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

std::stop_token CommandQueue::token() {
  const std::scoped_lock lock(mutex_);
  return stop_.get_token();
}

}  // namespace rein::agent
