#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

/// Matching the words of a request. Patterns are RE2, and case does not count. No I/O.
namespace rein::harness {

/// Whether `text` holds a match that starts and ends with a whole word.
bool has_phrase(std::string_view text, std::string_view pattern);

/// The same, at the start or at the end of `text`.
bool starts_with_phrase(std::string_view text, std::string_view pattern);
bool ends_with_phrase(std::string_view text, std::string_view pattern);

/// Whether the prose of a clause has no word but those of the space-separated `words`, mentions,
/// and the likes of "the" and "please".
bool has_only_words(std::string_view prose, std::string_view words);

/// The stems of the words that carry meaning. `maxRetries` and `max_retry` give the same two.
using Keywords = std::set<std::string>;
Keywords keywords_of(std::string_view text);

/// Patterns for the neighbouring words of `text` as one name: "log level" finds `log_level`.
std::vector<std::string> phrases_of(std::string_view text);

/// How many of `keywords` occur in `text`.
int overlap(const Keywords& keywords, std::string_view text);

bool is_identifier(std::string_view text);

/// Whether no ordinary word is spelled like this, as with `snake_case` and `camelCase`.
bool is_distinctive(std::string_view name);

/// Where `word` next occurs, other than as a part of a longer name or number.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0);

inline bool has_word(std::string_view text, std::string_view word) {
  return find_word(text, word) != std::string_view::npos;
}

}  // namespace rein::harness
