#include "agent/retry_policy.hpp"

#include <algorithm>
#include <random>

namespace rein::agent {
namespace {

/// Starts at half a second and doubles up to 32. Up to a quarter is taken off, so agents do not
/// retry in step.
Duration backoff(std::size_t retry) {
  const Duration full = Duration(500) * (1 << std::min<std::size_t>(retry, 6));
  return full - Duration(std::random_device()() % static_cast<unsigned>(full.count() / 4));
}

}  // namespace

std::optional<Duration> retry_wait(const ModelError& failure, std::size_t retries,
                                   Duration time_left) {
  constexpr Duration longest_quick_wait = std::chrono::seconds(10);
  constexpr std::size_t trusted_waits = 10;
  Duration wait = failure.retry_after.value_or(backoff(retries));
  // A server that keeps naming too short a wait must not be flooded.
  if (retries >= trusted_waits) wait = std::max(wait, backoff(retries - trusted_waits));
  const bool quick = retries < quick_retries && wait <= longest_quick_wait;
  if (quick || (failure.busy && wait <= time_left)) return wait;
  return std::nullopt;
}

}  // namespace rein::agent
