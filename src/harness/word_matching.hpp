#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

/// Matches words in a request. Patterns use RE2 syntax and ignore case. No I/O.
namespace rein::harness {

/// Whether `text` contains a match that starts and ends at word boundaries.
bool has_phrase(std::string_view text, std::string_view pattern);

/// Like `has_phrase`, but anchored at the start or the end of `text`.
bool starts_with_phrase(std::string_view text, std::string_view pattern);
bool ends_with_phrase(std::string_view text, std::string_view pattern);

/// Whether a clause's wording contains only the space-separated `words`, mentions, and filler such
/// as "the" and "please".
bool has_only_words(std::string_view wording, std::string_view words);

/// The stems of a text's meaningful words. `maxRetries` and `max_retry` give the same two stems.
using Keywords = std::set<std::string>;
Keywords keywords_of(std::string_view text);

/// Returns patterns that match adjacent words of `text` as one identifier: "log level" finds
/// `log_level`.
std::vector<std::string> phrases_of(std::string_view text);

/// How many of `keywords` occur in `text`.
int overlap(const Keywords& keywords, std::string_view text);

bool is_identifier(std::string_view text);

/// Whether `name` is spelled unlike any ordinary word, as `snake_case` and `camelCase` are.
bool is_distinctive(std::string_view name);

/// Finds the next occurrence of `word` that is not part of a longer name or number.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0);

inline bool has_word(std::string_view text, std::string_view word) {
  return find_word(text, word) != std::string_view::npos;
}

}  // namespace rein::harness
