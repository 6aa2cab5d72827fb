#include "base/term/link_finder.hpp"

#include <algorithm>
#include <cctype>

namespace rein::term {
namespace {

constexpr std::size_t longest_link = 2000;

/// U+2000 to U+2FFF: typographic quotes, the ellipsis, box drawing and other symbols.
bool starts_with_symbol(std::string_view text) { return text.starts_with('\xE2'); }

std::size_t address_length(std::string_view text) {
  std::size_t size = 0;
  for (int open = 0; size < text.size(); ++size) {
    const auto c = static_cast<unsigned char>(text[size]);
    open += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    if (c <= ' ' || open < 0 || std::string_view("\"'`<>\\^{}").contains(text[size]) ||
        starts_with_symbol(text.substr(size)))
      break;
  }
  return size;
}

std::size_t path_length(std::string_view text) {
  const auto in_path = [](unsigned char c) {
    return std::isalnum(c) != 0 || (c > 0x7F && c != 0xE2) ||
           std::string_view("/._-+~@:").contains(static_cast<char>(c));
  };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, in_path) - text.begin());
}

}  // namespace

std::vector<std::string_view> link_candidates(std::string_view text) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    const bool address = text.starts_with("http://") || text.starts_with("https://");
    std::string_view word = text.substr(0, address ? address_length(text) : path_length(text));
    const std::size_t skipped = starts_with_symbol(text) ? 3 : 1;
    text.remove_prefix(std::min(word.empty() ? skipped : word.size(), text.size()));
    if (word.ends_with("...") || text.starts_with("…")) continue;  // It was cut short.
    word = word.substr(0, word.find_last_not_of(".,:;!?*") + 1);
    if (word.size() > 2 && word.size() <= longest_link && word.find_first_of("/.") != word.npos)
      found.push_back(word);
  }
  return found;
}

}  // namespace rein::term
