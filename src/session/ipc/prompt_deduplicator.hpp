#pragma once

#include <map>

#include "api/events.hpp"

namespace rein::ipc {

/// The prompts that must not run again: those that the model has had, and those on their way to it.
/// One that was withdrawn, cancelled or lost in a crash before that may be sent anew. No I/O.
class PromptDeduplicator {
 public:
  void see(const Numbered& next);

  /// The sequence number with which it was submitted. Two scripts may both count their ids from 1,
  /// so the text must match too.
  [[nodiscard]] std::optional<std::uint64_t> find(std::string_view command_id,
                                                  std::string_view text) const;

 private:
  using Numbers = std::map<std::string, std::uint64_t>;

  Numbers queued_;
  Numbers taken_;
  Numbers run_;
};

}  // namespace rein::ipc
