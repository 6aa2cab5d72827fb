#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "api/background_jobs.hpp"
#include "tools/bounded_output.hpp"
#include "tools/shell_report.hpp"

namespace re2 {
class RE2;
}

namespace rein::tools {

/// A session's background commands, each on its own thread. The destructor ends them. Call `start`
/// and `look` only from the session's thread.
class Jobs final : public BackgroundJobs {
 public:
  Jobs() = default;
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs() override { close(); }

  /// Starts the call's command as `program`, and returns the new job's id.
  Result<std::size_t> start(Program program, ShellReport report, const ToolContext& context);

  /// What `look` waits for. The job's end always ends the wait.
  struct Wait {
    Duration timeout;
    bool for_any_output = false;
    const re2::RE2* pattern = nullptr;  ///< To be found in the output that is not yet read.
  };

  /// Returns the job's new output and its state.
  Result<ToolOutput> look(std::size_t id, bool stop, const Wait& wait, const ToolContext& context);

  [[nodiscard]] std::vector<JobSummary> list() const override;
  [[nodiscard]] std::size_t running() const override;
  std::vector<JobSummary> take_ended() override;
  Result<> stop(std::size_t id) override;
  void watch(std::function<void(const JobSummary&)> listener) override;
  void close() override;

 private:
  struct Job {
    std::size_t id = 0;
    std::string line;
    Duration timeout{};
    BoundedOutput unread;
    std::string recent;  ///< The end of `unread`, in which a pattern is looked for.
    const re2::RE2* awaited = nullptr;
    bool matched = false;
    bool end_told = false;  ///< The model knows that the job has ended.
    Clock::time_point started = Clock::now();
    std::optional<Result<Exit>> outcome;
    Pipelines pipelines;
    std::stop_source stop;
    std::jthread thread;

    void add(std::string_view output);
    [[nodiscard]] ToolOutput result(const Exit& exit, ToolOutput output) const;
    [[nodiscard]] JobSummary summary() const;
  };

  /// Needs the lock.
  Result<Job*> find(std::size_t id);

  void run(Job& job, const Program& program, ShellReport report, Workspace& workspace,
           const Secrets& secrets);

  mutable std::mutex mutex_;
  std::condition_variable_any news_;
  std::list<Job> jobs_;
  std::function<void(const JobSummary&)> listener_ = [](const JobSummary&) {};
};

}  // namespace rein::tools
