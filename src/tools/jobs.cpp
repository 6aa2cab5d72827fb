#include "tools/jobs.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "tools/command_runner.hpp"

namespace rein::tools {
namespace {

constexpr long most_running = 16;
constexpr Duration wait_for_news = std::chrono::seconds(3);

}  // namespace

Jobs::~Jobs() {
  // Stop all jobs first; they are then joined one by one.
  for (Job& job : jobs_) job.thread.request_stop();
}

Result<std::size_t> Jobs::start(Program program, const ToolContext& context) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count_if(jobs_, [](const Job& job) { return !job.outcome; }) >= most_running)
    return fail(fmt::format("{} jobs are running, which is the limit", most_running),
                "Stop one with the job tool.");
  // Join finished jobs, since a thread keeps its stack until it is joined.
  for (Job& job : jobs_)
    if (job.outcome) job.thread = {};
  program.background = true;
  program.until_output_ends = true;  // Models add `&` to a background command out of habit.
  Job& job = jobs_.emplace_back(
      Job{.program = std::move(program), .unread = {context.workspace, context.output_limit}});
  job.thread = std::jthread([this, &job, &workspace = context.workspace,
                             &secrets = context.secrets](const std::stop_token& stop) {
    StreamCleaner cleaner(secrets);
    const auto take = [&](std::string_view bytes) {
      const std::scoped_lock taking(mutex_);
      job.unread.add(cleaner.feed(bytes));
      news_.notify_all();
      return true;
    };
    auto outcome = catching([&] { return workspace.run(job.program, take, stop); });
    const std::scoped_lock ending(mutex_);
    job.unread.add(cleaner.finish());
    job.outcome = std::move(outcome);
    job.program.env = std::vector<std::string>();
    news_.notify_all();
  });
  return jobs_.size();
}

Result<ToolOutput> Jobs::look(std::size_t id, bool stop, const ToolContext& context) {
  if (id < 1 || id > jobs_.size())
    return fail(fmt::format("there is no job {}", id),
                fmt::format("This run of rein has started {}; earlier ones ended with their run.",
                            plural(jobs_.size(), "job")));
  Job& job = *std::next(jobs_.begin(), static_cast<long>(id) - 1);
  if (stop) job.thread = {};

  std::unique_lock lock(mutex_);
  news_.wait_for(lock, context.stop, wait_for_news,
                 [&] { return job.outcome || !job.unread.empty(); });
  // Moved out, since an assignment would keep the buffers.
  BoundedOutput news = std::exchange(job.unread, {context.workspace, context.output_limit});
  ToolOutput output = REIN_TRY(news.result());
  if (!job.outcome) {
    if (!output.text.empty() && !output.text.ends_with('\n')) output.text += '\n';
    output.text +=
        fmt::format("[job {} is still running after {}]", id, format_duration(since(job.started)));
    return output;
  }
  const Exit exit = REIN_TRY(*job.outcome);
  ToolOutput result = command_result(
      job.program.argv.back(), job.program.timeout.value_or(Duration()), exit, std::move(output));
  add_sandbox_note(result, context.workspace);
  if (exit.kind == Exit::Kind::stopped) result.status = Status::completed;
  if (!result.text.ends_with('\n')) result.text += '\n';
  result.text += fmt::format("[job {} has ended{}]", id, exit.ok() ? " with exit code 0" : "");
  return result;
}

}  // namespace rein::tools
