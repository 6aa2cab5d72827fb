#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "api/tool.hpp"
#include "tools/bounded_output.hpp"

namespace rein::tools {

/// A session's background commands, each on its own thread. The destructor ends them. Use only from
/// the session's thread.
class Jobs {
 public:
  Jobs() = default;
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs();

  /// Returns the new job's id.
  Result<std::size_t> start(Program program, const ToolContext& context);

  /// Returns the job's new output and its state. Waits briefly if there is nothing new.
  Result<ToolOutput> look(std::size_t id, bool stop, const ToolContext& context);

 private:
  struct Job {
    Program program;
    BoundedOutput unread;
    Clock::time_point started = Clock::now();
    std::optional<Result<Exit>> outcome;
    std::jthread thread;
  };

  std::mutex mutex_;
  std::condition_variable_any news_;
  std::list<Job> jobs_;
};

}  // namespace rein::tools
