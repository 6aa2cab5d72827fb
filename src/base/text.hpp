#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rein {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// Lines without their '\n'. A final newline starts no further line.
std::vector<std::string_view> split_lines(std::string_view text);

/// Whether `word` is one of the space-separated `words`.
bool is_among(std::string_view word, std::string_view words);

std::string replace_all(std::string_view text, std::string_view old, std::string_view with);

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string out;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) out += separator;
    out += part;
    first = false;
  }
  return out;
}

// The next four functions redact a text before they shorten it, because half a secret would not be
// recognised later.

/// Shortens `text` to one line of at most `limit` bytes plus "...", for quoting in a message.
std::string excerpt(std::string_view text, std::size_t limit);

/// Formats "a, b, and 3 more": the first `most` items, each cut to `limit` bytes.
std::string some_of(std::span<const std::string> items, std::size_t most, std::size_t limit);

/// Shortens `text` to about `limit` bytes by replacing its middle with a marker.
std::string cut_middle(std::string_view text, std::size_t limit);

/// Shortens `text` to `limit` bytes, and then appends `marker`.
std::string cut_end(std::string_view text, std::size_t limit, std::string_view marker);

/// Keeps the last `limit` bytes of `text`.
std::string cut_start(std::string_view text, std::size_t limit);

/// Swapping two adjacent characters counts as one edit, since that is the commonest typo.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The candidate closest to `word` by edit distance, ignoring case. Empty if there are no
/// candidates.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

/// Returns nullopt unless all of `text` is a number.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

/// "2.7 GB"
std::string format_size(std::uint64_t bytes);

/// "1 file", "2 files"
std::string plural(std::size_t count, std::string_view noun);

}  // namespace rein
