#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rein::term {

struct Key {
  enum class Kind { named, typed, pasted };
  Kind kind = Kind::named;

  /// A name such as `enter`, `shift+tab` or `ctrl+alt+h`; one character; or all of a paste, as
  /// valid UTF-8 whose lines end in LF.
  std::string text;

  /// Whether it is one of the space-separated named keys.
  [[nodiscard]] bool is(std::string_view names) const;

  bool operator==(const Key&) const = default;
};

/// Turns what a terminal sends into keys, wherever the bytes are split. No I/O. A sequence that it
/// does not know is dropped whole, so it never arrives as text.
class KeyDecoder {
 public:
  std::vector<Key> feed(std::string_view bytes);

  /// Whether it holds what may be the Escape key or the start of a sequence. If no more comes soon,
  /// call `give_up`.
  [[nodiscard]] bool in_doubt() const { return !pasting_ && held_.starts_with('\x1b'); }
  std::vector<Key> give_up();

 private:
  std::size_t take_paste(std::string_view bytes, std::vector<Key>& keys);
  std::size_t take_key(std::string_view bytes, std::vector<Key>& keys);

  std::string held_;
  std::string paste_;
  bool pasting_ = false;
};

}  // namespace rein::term
