#pragma once

#include <map>

#include "api/events.hpp"

namespace rein::ipc {

/// Tracks the prompts that must not run again: those that reached the model or are on their way. A
/// prompt that was withdrawn, cancelled or lost in a crash before that may be resent. No I/O.
class PromptDeduplicator {
 public:
  void see(const Numbered& next);

  /// Returns the sequence number of the prompt's earlier submission. The text must match too, since
  /// two scripts may both count their ids from 1.
  [[nodiscard]] std::optional<std::uint64_t> find(std::string_view command_id,
                                                  std::string_view text) const;

 private:
  using Numbers = std::map<std::string, std::uint64_t>;

  Numbers queued_;
  Numbers taken_;
  Numbers run_;
};

}  // namespace rein::ipc
