#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "api/message.hpp"

namespace rein {

/// Shortens the history that the model sees. The stored messages stay.
struct Compaction {
  std::vector<std::size_t> elided;  ///< Positions of tool results whose output is dropped.
  std::size_t dropped = 0;          ///< How many messages are then removed from the start.
  std::string summary;              ///< Replaces the removed messages.
  std::size_t cut_to = 0;           ///< If set, the last reply's results are cut to so many bytes.
  bool operator==(const Compaction&) const = default;
};

/// Marks that the conversation was cleared.
struct Cleared {
  bool operator==(const Cleared&) const = default;
};

/// The model in use from here on, so that a resumed session can go on with it.
struct ModelChoice {
  std::string provider;
  std::string model;
  std::string base_url;
  std::string key_variable;
  bool operator==(const ModelChoice&) const = default;
};

/// An upper bound on event sequence numbers, until a later mark replaces it. Numbers are reserved
/// in blocks, so that none is reused after a crash.
struct SequenceMark {
  std::uint64_t limit = 0;
  bool operator==(const SequenceMark&) const = default;
};

/// Recorded before a turn's first possible change. All fields are empty if no changes were logged.
struct Checkpoint {
  std::string log;  ///< The id of the turn's change log.

  /// Version 1 of the store had snapshots instead. An entry with only `before` opens a stretch of
  /// the turn, and the next one closes it.
  std::string before;
  std::string after;
  bool operator==(const Checkpoint&) const = default;
};

using Entry = std::variant<MessagePtr, Compaction, Cleared, ModelChoice, SequenceMark, Checkpoint>;

/// All of a session's entries. Ids rise, and 0 is the root.
struct Tree {
  struct TreeNode {
    std::uint64_t parent = 0;
    Entry entry;
  };
  std::map<std::uint64_t, TreeNode> nodes;
  std::uint64_t head = 0;

  /// The ids from the root down to `id`.
  [[nodiscard]] std::vector<std::uint64_t> way_to(std::uint64_t id) const;

  /// The entries on the way to the head.
  [[nodiscard]] std::vector<Entry> conversation() const;
};

/// Persistent storage for a session's entries. Used by one thread at a time.
class Store {
 public:
  virtual ~Store() = default;

  /// On return the entry survives the death of this process. On failure nothing was stored.
  virtual Result<> append(const Entry& entry) = 0;

  /// Like `append`, but makes the entry a child of `parent` instead of the last entry.
  virtual Result<> branch(std::uint64_t parent, const Entry& entry) = 0;

  virtual Result<Tree> tree() = 0;

  /// Makes what was appended survive a loss of power too.
  virtual Result<> sync() = 0;
};

}  // namespace rein
