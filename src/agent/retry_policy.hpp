#pragma once

#include <optional>

#include "api/provider.hpp"

namespace rein::agent {

/// Every transient failure gets this many retries.
constexpr std::size_t quick_retries = 4;

/// Returns how long to wait after a transient failure that has had `retries` retries, or nullopt to
/// give up. Only a busy server gets more than the quick retries, for as long as `time_left` allows.
std::optional<Duration> retry_wait(const ModelError& failure, std::size_t retries,
                                   Duration time_left);

}  // namespace rein::agent
