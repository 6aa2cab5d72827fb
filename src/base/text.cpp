#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <ranges>
#include <tuple>

#include "base/secrets.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

template <class T>
std::optional<T> parse_whole(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out)
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  return out;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  auto lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

bool is_among(std::string_view word, std::string_view words) {
  const auto is_it = [&](auto one) { return std::ranges::equal(one, word); };
  return !word.empty() && std::ranges::any_of(std::views::split(words, ' '), is_it);
}

std::string replace_all(std::string_view text, std::string_view old, std::string_view with) {
  std::string out;
  for (auto at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    out.append(text.substr(0, at)).append(with);
    text.remove_prefix(at + old.size());
  }
  return out.append(text);
}

std::string excerpt(std::string_view text, std::size_t limit) {
  std::string out = utf8::repair(cut_end(trim(redact_all(std::string(text))), limit, "..."));
  std::ranges::replace_if(out, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return out;
}

std::string some_of(std::span<const std::string> items, std::size_t most, std::size_t limit) {
  std::vector<std::string> shown;
  for (const std::string& item : items.first(std::min(items.size(), most)))
    shown.push_back(excerpt(item, limit));
  if (items.size() > most) shown.push_back(fmt::format("and {} more", items.size() - most));
  return join(shown, ", ");
}

std::string cut_middle(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  std::string safe = redact_all(std::string(text));
  if (safe.size() <= limit) return safe;
  return fmt::format("{}\n[{} bytes left out]\n{}", utf8::head(safe, limit / 2),
                     safe.size() - limit, utf8::tail(safe, limit / 2));
}

std::string cut_end(std::string_view text, std::size_t limit, std::string_view marker) {
  if (text.size() <= limit) return std::string(text);
  std::string safe = redact_all(std::string(text));
  if (safe.size() <= limit) return safe;
  return std::string(utf8::head(safe, limit)).append(marker);
}

std::string cut_start(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  return std::string(utf8::tail(redact_all(std::string(text)), limit));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], before[j - 2] + 1);
    }
    std::swap(before, last);
    std::swap(last, row);
  }
  return last.back();
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string wanted = lower(word.substr(0, 100));
  const auto cost = [&](std::string_view candidate) {
    const std::string name = lower(candidate);
    // Prefer substring matches: `old_string` should suggest `old`, although `new` is no further
    // away.
    const bool related = wanted.size() > 2 && (wanted.contains(name) || name.contains(wanted));
    const std::size_t distance = edit_distance(wanted, name);
    return std::tuple(related ? std::min<std::size_t>(distance, 2) : distance, distance,
                      !std::ranges::is_permutation(wanted, name));
  };
  const auto best = std::ranges::min_element(candidates, {}, cost);
  return best == candidates.end() ? std::string_view{} : *best;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) {
  const auto value = parse_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string format_size(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return fmt::format("{:.1f} GB", size / 1e9);
  if (size >= 1e6) return fmt::format("{:.0f} MB", size / 1e6);
  if (size >= 1e3) return fmt::format("{:.0f} KB", size / 1e3);
  return plural(bytes, "byte");
}

std::string plural(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace rein
