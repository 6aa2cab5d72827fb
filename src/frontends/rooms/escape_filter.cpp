#include "frontends/rooms/escape_filter.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::rooms {
namespace {

constexpr std::size_t longest_sequence = 100;
constexpr std::int64_t most_repeated = 300;

bool is_one_of(char byte, std::string_view these) { return these.contains(byte); }

/// Splits a style sequence into one per attribute, since libvterm has room for only a few
/// parameters.
std::string split_style(re2::StringPiece codes) {
  static const RE2 next(
      R"(([345]8;5;\d{0,3}|[345]8;2(?:;\d{0,3}){3}|\d{0,3}(?::\d{0,3}){0,6})[;m])", RE2::Latin1);
  std::string sequences;
  for (std::string one; RE2::Consume(&codes, next, &one);) sequences += "\x1b[" + one + 'm';
  return sequences;
}

}  // namespace

std::string EscapeFilter::pass(std::string_view bytes) {
  for (const char byte : bytes) {
    const bool control = static_cast<unsigned char>(byte) < ' ' || byte == '\x7F';
    if (is_one_of(byte, "\x1b\x18\x1a") || (byte == '\a' && place_ == Place::string)) {
      place_ = byte == '\x1b' ? Place::escape : Place::text;
      held_.clear();
    } else if (place_ == Place::string) {
      continue;  // Drop title and clipboard sequences; members never get them.
    } else if (control) {
      if (is_one_of(byte, "\b\t\n\v\f\r\x0e\x0f")) safe_ += byte;
    } else if (place_ == Place::text) {
      take_text(byte);
    } else {
      place_ == Place::escape ? take_escape(byte) : take_sequence(byte);
    }
  }
  return std::exchange(safe_, {});
}

void EscapeFilter::take_text(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  if (!held_.empty() && !utf8::is_continuation(byte))
    safe_ += utf8::repair(std::exchange(held_, {}));
  held_ += byte;
  if (utf8::unfinished(held_) > 0) return;
  const bool control = held_[0] == '\xC2' && code < 0xA0;
  if (!control) safe_ += last_character_ = code < 0x80 ? held_ : utf8::repair(held_);
  held_.clear();
}

void EscapeFilter::take_escape(char byte) {
  if (byte >= ' ' && byte < '0') {
    if (held_.size() < longest_sequence) held_ += byte;
    return;
  }
  const bool alone = held_.empty();
  if (alone ? is_one_of(byte, "78DEHMc=>") : is_among(held_, "( )") && is_one_of(byte, "0AB"))
    safe_ += '\x1b' + held_ + byte;
  place_ = alone && byte == '['                ? Place::sequence
           : alone && is_one_of(byte, "]PX^_") ? Place::string
                                               : Place::text;
  held_.clear();
}

void EscapeFilter::take_sequence(char byte) {
  if (held_.size() < longest_sequence) held_ += byte;
  if (byte >= ' ' && byte < '@') return;
  // Allow no side margins, and no more parameters than libvterm has room for.
  static const RE2 known(R"([?>]?\d{0,4}([;:]\d{0,4}){0,13}[@A-MPSTXZ`acdefghlmnr]|!p)",
                         RE2::Latin1);
  if (RE2::FullMatch(held_, known))
    safe_ += "\x1b[" + held_;
  else if (held_.ends_with('m'))
    safe_ += split_style(held_);
  // Expand the repeat sequence here: libvterm would repeat a zero-width character for ever.
  if (held_.ends_with('b')) {
    held_.pop_back();
    for (auto n = std::clamp<std::int64_t>(parse_integer(held_).value_or(1), 1, most_repeated);
         n > 0; --n)
      safe_ += last_character_;
  }
  place_ = Place::text;
  held_.clear();
}

}  // namespace rein::rooms
