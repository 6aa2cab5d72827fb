#include "base/utf8.hpp"

#include <utf8proc.h>

namespace rein::utf8 {
namespace {

std::size_t announced_length(unsigned char lead) {
  if (lead < 0x80) return 1;
  if (lead < 0xC2) return 0;
  if (lead < 0xE0) return 2;
  if (lead < 0xF0) return 3;
  return lead < 0xF5 ? 4 : 0;
}

}  // namespace

std::size_t char_length(std::string_view text) {
  if (text.empty()) return 0;
  if (static_cast<unsigned char>(text[0]) < 0x80) return 1;
  utf8proc_int32_t point = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &point);
  return length < 0 ? 0 : static_cast<std::size_t>(length);
}

std::string repair(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  std::size_t valid = 0;
  while (valid < text.size()) {
    if (const std::size_t length = char_length(text.substr(valid)); length > 0) {
      valid += length;
      continue;
    }
    out.append(text.substr(0, valid)).append(replacement);
    text.remove_prefix(valid + 1);
    valid = 0;
  }
  return out.append(text);
}

std::string_view head(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  text = text.substr(0, limit);
  return text.substr(0, limit - unfinished(text));
}

std::string_view tail(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  text.remove_prefix(text.size() - limit);
  for (int i = 0; i < 3 && !text.empty() && is_continuation(text[0]); ++i) text.remove_prefix(1);
  return text;
}

std::size_t unfinished(std::string_view text) {
  for (std::size_t back = 1; back <= 3 && back <= text.size(); ++back) {
    const char c = text[text.size() - back];
    if (!is_continuation(c))
      return announced_length(static_cast<unsigned char>(c)) > back ? back : 0;
  }
  return 0;
}

}  // namespace rein::utf8
