#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rein::term {

struct Key {
  enum class Kind { named, typed, pasted };
  Kind kind = Kind::named;

  /// Depending on `kind`: a name such as `enter`, `shift+tab` or `ctrl+alt+h`; one character; or a
  /// whole paste, as valid UTF-8 with LF line endings.
  std::string text;

  /// Whether this is a named key that is among the space-separated `names`.
  [[nodiscard]] bool is(std::string_view names) const;

  bool operator==(const Key&) const = default;
};

/// Decodes terminal input into keys, however the bytes are split. An unknown escape sequence is
/// dropped whole, so it never arrives as text. No I/O.
class KeyDecoder {
 public:
  std::vector<Key> feed(std::string_view bytes);

  /// Whether the buffered input could be either the Escape key or the start of a sequence. If no
  /// more input arrives soon, call `give_up`.
  [[nodiscard]] bool is_incomplete() const { return !pasting_ && held_.starts_with('\x1b'); }
  std::vector<Key> give_up();

 private:
  std::size_t take_paste(std::string_view bytes, std::vector<Key>& keys);
  std::size_t take_key(std::string_view bytes, std::vector<Key>& keys);

  std::string held_;
  std::string paste_;
  bool pasting_ = false;
};

}  // namespace rein::term
