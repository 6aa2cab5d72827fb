#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace rein::framing {

/// Cuts a stream into lines, wherever its bytes are split, and holds less than `limit` of one. No
/// I/O.
class LineSplitter {
 public:
  /// Gets each line that is not blank, without its end. For one that reaches the limit it gets
  /// nothing, at once, and the rest of that line is skipped.
  using Take = std::function<void(std::optional<std::string_view>)>;

  explicit LineSplitter(std::size_t limit) : limit_(limit) {}

  void set_limit(std::size_t limit) { limit_ = limit; }
  void feed(std::string_view bytes, const Take& take);

  /// Gives up a last line that lacks its end.
  void finish(const Take& take) { feed("\n", take); }

 private:
  std::size_t limit_;
  std::string held_;
  bool skipping_ = false;
};

}  // namespace rein::framing
