#pragma once

#include <string>

namespace rein::rooms {

/// What a sandboxed program writes is parsed outside its sandbox, by libvterm 0.1, which hangs or
/// writes out of bounds on some input. This lets through only whole characters, and whole sequences
/// of the kinds and sizes that it takes safely. No I/O.
class EscapeFilter {
 public:
  /// What is cut off at the end waits for the next call.
  std::string pass(std::string_view bytes);

 private:
  void take_text(char byte);
  void take_escape(char byte);
  void take_sequence(char byte);

  enum class Place { text, escape, sequence, string } place_ = Place::text;
  std::string held_;  ///< The start of a character, or of a sequence after its introduction.
  std::string last_character_ = " ";
  std::string safe_;
};

}  // namespace rein::rooms
