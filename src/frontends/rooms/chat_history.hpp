#pragma once

#include <deque>
#include <string>

namespace rein::rooms {

/// A room's chat history, and the model prompts that quote it. Kept only in memory. No I/O.
class Chat {
 public:
  void add(std::string_view name, std::string_view text);

  /// Builds the prompt for a question. It quotes recent lines, and older lines that share rare
  /// words with the question, in about `tokens` tokens in total.
  [[nodiscard]] std::string question(std::string_view name, std::string_view text,
                                     std::size_t tokens) const;

  /// Builds the prompt for a task. It quotes only the last few lines, because anyone may chat and
  /// this prompt can use tools.
  [[nodiscard]] std::string task(std::string_view text) const;

 private:
  /// The index of the oldest of the newest lines that fit in `bytes` bytes and `most` lines.
  [[nodiscard]] std::size_t start_of_recent(std::size_t bytes, std::size_t most) const;
  [[nodiscard]] std::string from(std::size_t start) const;
  [[nodiscard]] std::string recall(std::string_view query, std::size_t end,
                                   std::size_t bytes) const;

  std::deque<std::string> lines_;  ///< Already formatted as quotes.
};

}  // namespace rein::rooms
