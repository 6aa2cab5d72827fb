#pragma once

#include <deque>
#include <memory>
#include <string>

#include "base/json.hpp"
#include "base/limits.hpp"

namespace rein::extensions {

/// A frame queued for an extension. All recipients share one encoded line.
struct QueuedMessage {
  std::shared_ptr<const std::string> line;
  json::Object delta;  ///< Used instead of `line` for an event that may merge with the next.

  static QueuedMessage of(std::string line) {
    return {std::make_shared<const std::string>(std::move(line))};
  }
};

/// The ordered, bounded queue of frames for one extension. It does no I/O.
class MessageQueue {
 public:
  void set_limit(std::size_t bytes) { most_bytes_ = bytes; }

  /// Returns false if there is no room.
  [[nodiscard]] bool push(QueuedMessage queued);

  /// Returns the bytes to write next, if any. They stay the same until `written` is called.
  std::string_view next();
  void written(std::size_t bytes) { sent_ += bytes; }

  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }

  /// These count frames since the start. Merged frames count once.
  [[nodiscard]] std::uint64_t pushed() const { return taken_ + waiting_.size(); }
  [[nodiscard]] std::uint64_t delivered() const {
    return sent_ == in_flight_.size() ? taken_ : taken_before_;
  }

 private:
  bool merge(json::Object& delta);

  std::size_t most_bytes_ = limits::queued_bytes;
  std::deque<QueuedMessage> waiting_;
  std::size_t bytes_ = 0;
  std::string in_flight_;
  std::size_t sent_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t taken_before_ = 0;
};

}  // namespace rein::extensions
