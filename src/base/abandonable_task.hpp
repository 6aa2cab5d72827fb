#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "base/time.hpp"

namespace rein {

/// Runs `work`, which cannot be interrupted, on its own thread. On timeout or stop, returns nullopt
/// and leaves the thread running, so `work` must own everything it uses.
template <class Work>
auto abandonable(Work work, Deadline deadline, const std::stop_token& stop) {
  struct TaskState {
    std::mutex mutex;
    std::condition_variable_any done;
    std::optional<std::invoke_result_t<Work&>> result;
  };
  const auto shared = std::make_shared<TaskState>();
  std::thread([shared, work = std::move(work)]() mutable {
    auto result = work();
    const std::scoped_lock lock(shared->mutex);
    shared->result = std::move(result);
    shared->done.notify_all();
  }).detach();
  std::unique_lock lock(shared->mutex);
  shared->done.wait_until(lock, stop, deadline, [&] { return shared->result.has_value(); });
  return std::move(shared->result);
}

}  // namespace rein
