#include "base/suggestion.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace rein {

std::string_view close_match(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string wanted = lower(word.substr(0, 100));
  const auto is_close = [&](std::string_view candidate) {
    const std::string name = lower(candidate);
    const auto [shorter, longer] = std::minmax({wanted.size(), name.size()});
    return (shorter > 2 && (wanted.contains(name) || name.contains(wanted))) ||
           edit_distance(wanted, name) <= std::max<std::size_t>(1, (longer + 1) / 3);
  };
  std::vector<std::string_view> close;
  std::ranges::copy_if(candidates, std::back_inserter(close), is_close);
  return nearest(word, close);
}

std::string suggest(std::string_view word, std::span<const std::string_view> candidates,
                    std::string_view advice, std::string_view suggestion) {
  const std::string_view meant = close_match(word, candidates);
  if (meant.empty()) return std::string(advice);
  return replace_all(suggestion, "{}", meant).append(advice.empty() ? "" : " ").append(advice);
}

}  // namespace rein
