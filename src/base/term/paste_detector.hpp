#pragma once

#include "base/term/key_decoder.hpp"

namespace rein::term {

/// Recognises a paste in a terminal that does not mark one. There each line ends in Enter, and the
/// next follows at once, which a person's typing never does. No I/O.
class PasteDetector {
 public:
  /// Gives the keys that are certain. From an Enter or a Tab on, text waits.
  std::vector<Key> feed(std::vector<Key> keys);

  /// Whether keys are waiting. If no more come soon, call `give_up`.
  [[nodiscard]] bool in_doubt() const { return !held_.empty(); }
  std::vector<Key> give_up();

  /// Whether what is waiting is a paste, which may have longer gaps.
  [[nodiscard]] bool is_pasting() const { return is_paste_; }

 private:
  [[nodiscard]] bool must_wait(const Key& key) const;

  std::string line_;  ///< The start of what has been typed since the last other key.
  std::vector<Key> held_;
  std::string text_;  ///< The same as text.
  bool at_line_start_ = false;
  std::size_t further_lines_ = 0;
  bool is_paste_ = false;
};

}  // namespace rein::term
