#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace rein::framing {

/// Splits a byte stream into lines, and buffers less than `limit` bytes of each. It does no I/O.
class LineSplitter {
 public:
  /// Receives each non-blank line, trimmed. When a line reaches the limit, it is called at once
  /// with no value, and the rest of that line is skipped.
  using Take = std::function<void(std::optional<std::string_view>)>;

  explicit LineSplitter(std::size_t limit) : limit_(limit) {}

  void set_limit(std::size_t limit) { limit_ = limit; }
  void feed(std::string_view bytes, const Take& take);

  /// Passes on a last line that has no newline.
  void finish(const Take& take) { feed("\n", take); }

 private:
  std::size_t limit_;
  std::string held_;
  bool skipping_ = false;
};

}  // namespace rein::framing
