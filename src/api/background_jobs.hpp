#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/tool.hpp"

namespace rein {

struct JobSummary {
  std::size_t id = 0;
  std::string line;
  std::string state;  ///< Completes "Job 1", as in "ended with exit code 0".
  bool running = false;
  std::optional<ToolOutput::EndedCommand> command;  ///< Set if the job ended without being stopped.
};

/// A session's view of the commands that its model has started in the background. Thread-safe,
/// except for `watch` and `close`.
class BackgroundJobs {
 public:
  virtual ~BackgroundJobs() = default;

  [[nodiscard]] virtual std::vector<JobSummary> list() const = 0;
  [[nodiscard]] virtual std::size_t running() const = 0;

  /// Returns the jobs whose end the model has not been told of, each of them once.
  virtual std::vector<JobSummary> take_ended() = 0;

  /// Stops a job without waiting for its end.
  virtual Result<> stop(std::size_t id) = 0;

  /// Sets the function to call when a job starts or ends. Call this before the first job starts.
  virtual void watch(std::function<void(const JobSummary&)> listener) = 0;

  /// Stops all jobs and waits for them. The listener is not called afterwards.
  virtual void close() = 0;
};

}  // namespace rein
