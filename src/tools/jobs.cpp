#include "tools/jobs.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "tools/command_runner.hpp"
#include "tools/pipeline_status.hpp"

namespace rein::tools {
namespace {

constexpr std::size_t most_running = 16;
constexpr std::size_t searched_output = 256 * limits::kib;

}  // namespace

void Jobs::Job::add(std::string_view output) {
  unread.add(output);
  const std::size_t line_start = recent.rfind('\n') + 1;
  recent += output;
  if (awaited != nullptr && !matched)
    matched = RE2::PartialMatch(std::string_view(recent).substr(line_start), *awaited);
  if (recent.size() > 2 * searched_output) recent.erase(0, recent.size() - searched_output);
}

ToolOutput Jobs::Job::result(const Exit& exit, ToolOutput output) const {
  ToolOutput ended = command_result(line, timeout, exit, std::move(output));
  judge_pipelines(ended, pipelines);
  return ended;
}

JobSummary Jobs::Job::summary() const {
  JobSummary summary{.id = id, .line = line, .running = !outcome};
  if (!outcome) {
    summary.state = "has been running for " +
                    format_duration(std::chrono::ceil<std::chrono::seconds>(since(started)));
  } else if (!*outcome) {
    summary.state = "could not run: " + outcome->error().message;
    summary.command = {line, true};
  } else if (const Exit& exit = **outcome; exit.kind == Exit::Kind::stopped) {
    summary.state = "was stopped";
  } else {
    summary.command = result(exit, {.text = recent}).command;
    const int code = summary.command ? summary.command->exit_code : exit.code;
    summary.state = exit.kind == Exit::Kind::timed_out
                        ? "timed out after " + format_duration(timeout)
                        : fmt::format("ended with exit code {}", code);
  }
  return summary;
}

Result<std::size_t> Jobs::start(Program program, ShellReport report, const ToolContext& context) {
  if (running() >= most_running)
    return fail(fmt::format("{} jobs are running, which is the limit", most_running),
                "Stop one with the job tool.");
  std::vector<std::jthread> finished;  // A thread keeps its stack until it is joined.
  std::unique_lock lock(mutex_);
  for (Job& job : jobs_)
    if (job.outcome && job.thread.joinable()) finished.push_back(std::move(job.thread));
  Job& job = jobs_.emplace_back(Job{.id = jobs_.size() + 1,
                                    .line = context.target,
                                    .timeout = program.timeout.value_or(Duration()),
                                    .unread = {context.workspace, context.output_limit}});
  const JobSummary started = job.summary();
  lock.unlock();
  listener_(started);
  program.background = true;
  program.until_output_ends = true;  // Models add `&` to a background command out of habit.
  job.thread = std::jthread(&Jobs::run, this, std::ref(job), std::move(program), std::move(report),
                            std::ref(context.workspace), std::cref(context.secrets));
  return job.id;
}

void Jobs::run(Job& job, const Program& program, ShellReport report, Workspace& workspace,
               const Secrets& secrets) {
  StreamCleaner cleaner(secrets);
  const auto take = [&](std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    job.add(cleaner.feed(report.feed(bytes)));
    news_.notify_all();
    return true;
  };
  auto outcome = catching([&] { return workspace.run(program, take, job.stop.get_token()); });
  std::unique_lock lock(mutex_);
  job.add(cleaner.feed(report.finish()));
  job.add(cleaner.finish());
  job.pipelines = report.pipelines();
  job.outcome = std::move(outcome);
  const JobSummary ended = job.summary();
  lock.unlock();
  listener_(ended);
  news_.notify_all();
}

Result<Jobs::Job*> Jobs::find(std::size_t id) {
  if (id >= 1 && id <= jobs_.size()) return &*std::next(jobs_.begin(), static_cast<long>(id) - 1);
  return fail(fmt::format("there is no job {}", id),
              fmt::format("This run of rein has started {}; earlier ones ended with their run.",
                          plural(jobs_.size(), "job")));
}

Result<ToolOutput> Jobs::look(std::size_t id, bool stop, const Wait& wait,
                              const ToolContext& context) {
  std::unique_lock lock(mutex_);
  Job& job = *REIN_TRY(find(id));
  if (stop) {
    lock.unlock();
    job.stop.request_stop();
    job.thread = {};
    lock.lock();
  }
  job.awaited = wait.pattern;
  job.matched = wait.pattern != nullptr && RE2::PartialMatch(job.recent, *wait.pattern);
  news_.wait_for(lock, context.stop, wait.timeout, [&] {
    return job.outcome || job.matched || (wait.for_any_output && !job.unread.empty());
  });
  job.awaited = nullptr;
  if (context.stop.stop_requested()) return cancelled();

  // Moved out, since an assignment would keep the buffers.
  BoundedOutput news = std::exchange(job.unread, {context.workspace, context.output_limit});
  std::string().swap(job.recent);
  ToolOutput output = REIN_TRY(news.result());
  const std::string_view unmatched =
      wait.pattern != nullptr && !job.matched ? "; its new output did not match `until`" : "";
  if (!job.outcome) {
    if (!output.text.empty() && !output.text.ends_with('\n')) output.text += '\n';
    output.text += fmt::format("[job {} is still running after {}{}]", id,
                               format_duration(since(job.started)), unmatched);
    output.waited = true;
    return output;
  }
  job.end_told = true;
  ToolOutput result = job.result(REIN_TRY(*job.outcome), std::move(output));
  const Exit exit = **job.outcome;
  lock.unlock();
  add_sandbox_note(result, context.workspace);
  const bool passed = exit.ok() && result.status == Status::completed;
  if (exit.kind == Exit::Kind::stopped) result.status = Status::completed;
  if (!result.text.ends_with('\n')) result.text += '\n';
  result.text +=
      fmt::format("[job {} has ended{}{}]", id, passed ? " with exit code 0" : "", unmatched);
  return result;
}

std::vector<JobSummary> Jobs::list() const {
  const std::scoped_lock lock(mutex_);
  std::vector<JobSummary> all;
  std::ranges::transform(jobs_, std::back_inserter(all), &Job::summary);
  return all;
}

std::size_t Jobs::running() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<std::size_t>(
      std::ranges::count_if(jobs_, [](const Job& job) { return !job.outcome; }));
}

std::vector<JobSummary> Jobs::take_ended() {
  const std::scoped_lock lock(mutex_);
  std::vector<JobSummary> ended;
  for (Job& job : jobs_)
    if (job.outcome && !std::exchange(job.end_told, true)) ended.push_back(job.summary());
  return ended;
}

Result<> Jobs::stop(std::size_t id) {
  std::unique_lock lock(mutex_);
  Job& job = *REIN_TRY(find(id));
  if (job.outcome) return fail(fmt::format("job {} has already ended", id));
  lock.unlock();
  job.stop.request_stop();
  return {};
}

void Jobs::watch(std::function<void(const JobSummary&)> listener) {
  listener_ = std::move(listener);
}

void Jobs::close() {
  // Stop all jobs first, so that they end side by side.
  for (Job& job : jobs_) job.stop.request_stop();
  for (Job& job : jobs_) job.thread = {};
}

}  // namespace rein::tools
