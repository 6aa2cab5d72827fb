#pragma once

#include <deque>
#include <string>

namespace rein::rooms {

/// What has been said in a room, and the prompts that quote it. It is never stored. No I/O.
class Chat {
 public:
  void add(std::string_view name, std::string_view text);

  /// With recent lines, and older ones that share its rarer words, in about `tokens` together.
  [[nodiscard]] std::string question(std::string_view name, std::string_view text,
                                     std::size_t tokens) const;

  /// With the last few lines alone: anyone may chat, and this prompt has tools.
  [[nodiscard]] std::string task(std::string_view text) const;

 private:
  /// Where the newest lines start that fit.
  [[nodiscard]] std::size_t start_of_recent(std::size_t bytes, std::size_t most) const;
  [[nodiscard]] std::string from(std::size_t start) const;
  [[nodiscard]] std::string recall(std::string_view query, std::size_t end,
                                   std::size_t bytes) const;

  std::deque<std::string> lines_;  ///< Each as it is quoted.
};

}  // namespace rein::rooms
