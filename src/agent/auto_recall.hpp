#pragma once

#include "agent/guards.hpp"
#include "agent/journal.hpp"
#include "agent/session.hpp"

namespace rein::agent {

constexpr std::size_t most_recall_hits = 8;

/// Finds passages of earlier sessions and documents that fit a prompt and are not in the history
/// yet, and returns them as quoted data. The result is empty unless `recall` is set.
std::string recall_for(std::string_view prompt, const Knowledge& knowledge, Journal& journal,
                       const Guards& guards, const std::stop_token& stop);

}  // namespace rein::agent
