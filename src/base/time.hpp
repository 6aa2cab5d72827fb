#pragma once

#include <chrono>
#include <ctime>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace rein {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
using Duration = std::chrono::milliseconds;
using WallTime = std::chrono::system_clock::time_point;

constexpr Deadline never = Deadline::max();

inline Deadline after(Duration wait) { return Clock::now() + wait; }
inline Duration since(Clock::time_point start) {
  return std::chrono::duration_cast<Duration>(Clock::now() - start);
}

inline WallTime wall_time(const timespec& time) {
  return WallTime(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

/// Milliseconds since 1970, the time format of protocol frames.
inline Duration::rep unix_milliseconds(WallTime time) {
  return time.time_since_epoch() / Duration(1);
}

/// The timeout to pass to `poll` to reach `deadline`: rounded up, and never negative.
int milliseconds_until(Deadline deadline);

/// Seconds as a duration, capped at a year so that a deadline cannot overflow.
Duration from_seconds(double seconds);

/// "500ms", "5s", "3m", "1h", "1m30s", or a bare number of seconds.
std::optional<Duration> parse_duration(std::string_view text);
std::string format_duration(Duration duration);

/// "2026-01-31T09:30:00Z"
std::string format_time(WallTime time);

/// Returns false if a stop was requested before the time was up.
bool sleep_for(Duration duration, const std::stop_token& stop);

}  // namespace rein
