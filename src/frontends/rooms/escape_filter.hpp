#pragma once

#include <string>

namespace rein::rooms {

/// Sanitises a sandboxed program's output before libvterm 0.1 parses it outside the sandbox, since
/// libvterm hangs or writes out of bounds on some input. Passes only complete characters, and
/// complete sequences of the kinds and sizes that libvterm handles safely. No I/O.
class EscapeFilter {
 public:
  /// An incomplete character or sequence at the end is buffered until the next call.
  std::string pass(std::string_view bytes);

 private:
  void take_text(char byte);
  void take_escape(char byte);
  void take_sequence(char byte);

  enum class Place { text, escape, sequence, string } place_ = Place::text;
  /// An incomplete character, or an incomplete sequence without its introducer.
  std::string held_;
  std::string last_character_ = " ";
  std::string safe_;
};

}  // namespace rein::rooms
