#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "agent/redactor.hpp"
#include "api/conversation.hpp"
#include "api/session_port.hpp"
#include "api/session_store.hpp"

namespace rein::agent {

/// Stores a session's entries and publishes its events. A change to the conversation is recorded
/// first and announced afterwards, so no client sees a step that a crash could lose.
class Journal {
 public:
  Journal(std::shared_ptr<Store> store, Conversation conversation, const Secrets& secrets);

  [[nodiscard]] const Redactor& redactor() const { return redactor_; }

  /// Call these on the session's thread.
  [[nodiscard]] const Conversation& conversation() const { return conversation_; }
  Result<> record(Entry entry);
  Result<> sync();
  Result<Tree> tree();

  /// Rewinds or advances the conversation to the entry `id`.
  Result<> move_to(std::uint64_t id);

  /// The functions from here on are thread-safe.
  void announce(Event event, std::string agent = {});
  void notice(Level level, std::string message) {
    announce(event::Notice{level, std::move(message)});
  }
  std::shared_ptr<EventQueue> subscribe();

  /// `listener` is called inside `announce`.
  void listen(std::function<void(const Numbered&)> listener);

  /// Starts keeping the latest events for `replay`, except for live output.
  void keep_events();
  Replay replay(std::uint64_t after);

  /// Fills in the history and the sequence number.
  void describe(Overview& overview);

  /// Stores the exact sequence number for the next resume, and announces SessionEnd.
  void close(event::SessionEnd end);

 private:
  Result<> reserve_numbers();

  const Redactor redactor_;
  std::mutex mutex_;
  std::shared_ptr<Store> store_;
  Conversation conversation_;
  std::vector<std::function<void(const Numbered&)>> listeners_;
  std::deque<Numbered> kept_;
  std::uint64_t forgotten_;  ///< The newest sequence number that `replay` no longer has.
  std::uint64_t sequence_;
  std::uint64_t reserved_;
  bool stored_;  ///< Whether a session file exists, in which sequence numbers must be reserved.
};

}  // namespace rein::agent
