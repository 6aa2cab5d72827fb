#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/session_store.hpp"

namespace rein {

/// All that the model has seen of a file's latest version.
struct SeenFile {
  std::string version;
  std::map<std::size_t, std::size_t> parts;  ///< Maps each seen range's first line to its last.

  void add(const FileVersion& more);

  /// Returns nullopt if the model has seen every line.
  [[nodiscard]] std::optional<std::size_t> first_unseen_line() const;
};
using FileVersions = std::map<std::string, SeenFile, std::less<>>;

/// The state that results from applying a session's entries in order. Live and resumed sessions
/// build it the same way.
struct Conversation {
  History history;
  std::size_t history_tokens = 0;  ///< The sum of `estimate_tokens`.

  /// The server's count at the last reply, and the estimate at that time.
  struct Measured {
    std::size_t tokens = 0;
    std::size_t history_tokens = 0;
  };
  std::optional<Measured> measured;

  History prompts;  ///< Every message from the user, including those removed by compaction.
  FileVersions files;
  /// Hashes of all call ids. They survive compaction, so they are kept small.
  std::vector<std::size_t> call_ids;
  std::optional<ModelChoice> model;
  std::uint64_t sequence = 0;

  void apply(const Entry& entry);

  /// Whether an earlier call may have had that id.
  [[nodiscard]] bool may_have_used(std::string_view call_id) const;

  /// The calls of the last reply that have no result, as happens after a crash.
  [[nodiscard]] std::vector<ToolCall> unanswered() const;
};

History compacted(const History& history, const Compaction& compaction);

/// Estimates four bytes of text per token, and a fixed count per image.
std::size_t estimate_tokens(const Message& message);
std::size_t estimate_tokens(const History& history);

}  // namespace rein
