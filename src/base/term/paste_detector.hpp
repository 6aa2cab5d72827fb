#pragma once

#include "base/term/key_decoder.hpp"

namespace rein::term {

/// Detects a paste in a terminal without bracketed paste. There, each line ends in Enter and the
/// next follows immediately, which never happens in typing. No I/O.
class PasteDetector {
 public:
  /// Returns the keys that need no further checking. From an Enter or Tab onwards, keys are held
  /// back.
  std::vector<Key> feed(std::vector<Key> keys);

  /// Whether keys are held back. If no more arrive soon, call `give_up`.
  [[nodiscard]] bool is_incomplete() const { return !held_.empty(); }
  std::vector<Key> give_up();

  /// Whether the held input is known to be a paste, in which longer pauses are allowed.
  [[nodiscard]] bool is_pasting() const { return is_paste_; }

 private:
  [[nodiscard]] bool must_wait(const Key& key) const;

  std::string line_;  ///< The start of the text typed since the last non-text key.
  std::vector<Key> held_;
  std::string text_;  ///< The held input as text.
  bool at_line_start_ = false;
  std::size_t further_lines_ = 0;
  bool is_paste_ = false;
};

}  // namespace rein::term
