#include "frontends/terminal/completion.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace rein::terminal {
namespace {

constexpr std::size_t most_files = 50;

/// Returns the indices of the matching candidates, best first.
template <class Range, class Text>
std::vector<std::size_t> best(std::string_view typed, const Range& candidates, Text text,
                              std::size_t most) {
  std::vector<std::pair<std::size_t, std::size_t>> ranked;
  for (std::size_t at = 0; at < candidates.size(); ++at)
    if (const auto distance = match_penalty(typed, std::invoke(text, candidates[at])))
      ranked.emplace_back(*distance, at);
  const auto end = ranked.begin() + static_cast<long>(std::min(most, ranked.size()));
  std::ranges::partial_sort(ranked, end);
  std::vector<std::size_t> found;
  std::transform(ranked.begin(), end, std::back_inserter(found),
                 [](auto one) { return one.second; });
  return found;
}

}  // namespace

Completion complete(std::string_view before_cursor, std::span<const Item> commands,
                    const std::function<std::span<const std::string>()>& files) {
  const std::string_view word = before_cursor.substr(before_cursor.find_last_of(" \t\n") + 1);
  std::vector<Item> items;
  if (word.starts_with('/') && word.size() == before_cursor.size()) {
    // Match commands by prefix only: Enter runs the selection, so a typo must not select another
    // command.
    std::ranges::copy_if(commands, std::back_inserter(items),
                         [&](const Item& command) { return command.key.starts_with(word); });
    for (Item& item : items) item.current = item.key == word;
    return {word.size(), true, Menu(std::move(items))};
  }
  if (!word.starts_with('@')) return {};
  const std::span<const std::string> paths = files();
  items.reserve(most_files);
  for (const std::size_t at : best(word.substr(1), paths, std::identity(), most_files))
    items.push_back(
        {paths[at].contains(' ') ? "@\"" + paths[at] + '"' : "@" + paths[at], paths[at]});
  return {word.size(), false, Menu(std::move(items))};
}

std::vector<std::string> mentions_in(std::string_view text) {
  static const RE2 mention(R"re((?:^|\s)@(?:"([^"\n]+)"|(\S*[^\s.,;:?!)])))re");
  std::vector<std::string> paths;
  re2::StringPiece rest(text);
  for (std::string quoted, bare; RE2::FindAndConsume(&rest, mention, &quoted, &bare);)
    paths.push_back(quoted + bare);
  return paths;
}

}  // namespace rein::terminal
