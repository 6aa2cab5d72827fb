#include "base/term/key_decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::term {
namespace {

constexpr char escape = '\x1b';
constexpr std::string_view paste_start = "\x1b[200~";
constexpr std::string_view paste_end = "\x1b[201~";
constexpr std::size_t longest_sequence = 64;

std::string name_of_code(std::int64_t code) {
  switch (code) {
    case '\r':
      return "enter";
    case '\t':
      return "tab";
    case escape:
      return "escape";
    case 0x7F:
    case '\b':
      return "backspace";
    default:
      if (code < 0) return "";
      if (code < ' ') return "ctrl+" + lower(std::string(1, char('@' + code)));
      return code < 0x7F ? std::string(1, static_cast<char>(code)) : "";
  }
}

/// `body` is the part between the introducer and the final byte.
std::string name_of_sequence(std::string_view body, char final) {
  std::array<std::int64_t, 3> numbers{1, 1, 0};
  const auto parts = split(body, ';');
  for (std::size_t at = 0; at < std::min(parts.size(), numbers.size()); ++at)
    numbers.at(at) = parse_integer(parts[at]).value_or(numbers.at(at));

  constexpr std::array letters{"up", "down", "right", "left", "home", "end", "shift+tab"};
  constexpr std::array tildes{"", "home", "", "delete", "end", "pageup", "pagedown", "home", "end"};
  std::string name;
  if (const std::size_t at = std::string_view("ABCDHFZ").find(final); at != std::string_view::npos)
    name = letters.at(at);
  else if (final == 'u')  // kitty's form
    name = name_of_code(numbers[0]);
  else if (final == '~' && numbers[0] == 27)  // xterm's modifyOtherKeys
    name = name_of_code(numbers[2]);
  else if (final == '~' && numbers[0] >= 0 && std::cmp_less(numbers[0], tildes.size()))
    name = tildes.at(static_cast<std::size_t>(numbers[0]));
  if (name.empty()) return {};
  const auto held = static_cast<unsigned>(std::max<std::int64_t>(numbers[1], 1) - 1);
  return fmt::format("{}{}{}{}", (held & 4U) != 0 ? "ctrl+" : "", (held & 2U) != 0 ? "alt+" : "",
                     (held & 1U) != 0 ? "shift+" : "", name);
}

void add_named(std::string name, std::vector<Key>& keys) {
  if (!name.empty()) keys.push_back({Key::Kind::named, std::move(name)});
}

}  // namespace

bool Key::is(std::string_view names) const { return kind == Kind::named && is_among(text, names); }

/// `take_paste` and `take_key` return the number of bytes consumed, or 0 if they need more input.
std::size_t KeyDecoder::take_paste(std::string_view bytes, std::vector<Key>& keys) {
  const std::size_t end = bytes.find(paste_end);
  const bool ends = end != std::string_view::npos;
  const std::size_t size = ends ? end : bytes.size() - std::min(bytes.size(), paste_end.size() - 1);
  // Keep one byte past the limit, so that the receiver can tell that the paste was too large.
  paste_ += bytes.substr(0, std::min(size, limits::piped_input + 1 - paste_.size()));
  if (!ends) return size;
  pasting_ = false;
  const std::string text = utf8::repair(std::exchange(paste_, {}));
  keys.push_back({Key::Kind::pasted, replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n")});
  return end + paste_end.size();
}

std::size_t KeyDecoder::take_key(std::string_view bytes, std::vector<Key>& keys) {
  const auto first = static_cast<unsigned char>(bytes[0]);
  if (first != escape) {
    const std::size_t size = utf8::char_length(bytes);
    if (size == 0) return utf8::unfinished(bytes) == bytes.size() ? 0 : 1;
    if (first < ' ' || first == 0x7F)
      add_named(name_of_code(first), keys);
    else
      keys.push_back({Key::Kind::typed, std::string(bytes.substr(0, size))});
    return size;
  }
  if (bytes.size() == 1) return 0;
  const auto second = static_cast<unsigned char>(bytes[1]);
  if (second == escape || second > 0x7F) {
    add_named("escape", keys);
    return 1;
  }
  if (second != '[' && second != 'O') {
    add_named("alt+" + name_of_code(second), keys);
    return 2;
  }
  const auto* const final =
      std::find_if(bytes.begin() + 2, bytes.end(), [](char c) { return c < ' ' || c > '?'; });
  const auto size = static_cast<std::size_t>(final - bytes.begin());
  if (size >= longest_sequence) return longest_sequence;
  if (final == bytes.end()) return 0;
  if (*final < ' ') return size;  // A control character interrupted the sequence.
  pasting_ = bytes.starts_with(paste_start);
  add_named(name_of_sequence(bytes.substr(2, size - 2), *final), keys);
  return size + 1;
}

std::vector<Key> KeyDecoder::feed(std::string_view bytes) {
  held_ += bytes;
  std::vector<Key> keys;
  std::string_view rest = held_;
  for (std::size_t used = 1; !rest.empty() && used > 0; rest.remove_prefix(used))
    used = pasting_ ? take_paste(rest, keys) : take_key(rest, keys);
  held_.erase(0, held_.size() - rest.size());
  return keys;
}

std::vector<Key> KeyDecoder::give_up() {
  std::vector<Key> keys;
  if (is_incomplete() && std::exchange(held_, {}).size() == 1) add_named("escape", keys);
  return keys;
}

}  // namespace rein::term
