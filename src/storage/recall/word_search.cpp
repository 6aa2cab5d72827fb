// Keyword search. FTS5's own ranking reads every match of every word, so it slows as the index
// grows. Here each word contributes only its newest matches, and only the best of those are scored
// in full.

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>

#include "base/text.hpp"
#include "storage/recall/search_index.hpp"

namespace rein::recall {
namespace {

constexpr std::size_t most_words = 24;
constexpr std::int64_t matches_per_word = 500;

constexpr std::string_view fillers =
    "a about an and are as at be by can did do does for from how i in is it me my of on or our "
    "that "
    "the this to was we what when where which why with you";

/// Returns the query's words, quoted so that FTS5 takes none for an operator.
std::vector<std::string> words_of(std::string_view query) {
  static const RE2 word(R"(([\pL\pN][\pL\pN\pM]*))");
  std::vector<std::string> all;
  std::vector<std::string> telling;
  re2::StringPiece rest(query);
  for (std::string one; telling.size() < most_words && RE2::FindAndConsume(&rest, word, &one);) {
    const std::string quoted = '"' + lower(one) + '"';
    if (std::ranges::count(all, quoted) > 0) continue;
    all.push_back(quoted);
    if (!is_among(lower(one), fillers)) telling.push_back(quoted);
  }
  return telling.empty() ? all : telling;
}

struct Term {
  std::string word;
  std::vector<std::int64_t> matches;  ///< Newest first.
  double weight = 0;

  [[nodiscard]] bool is_common() const { return std::ssize(matches) == matches_per_word; }
};

Result<Term> look_up(Database& database, std::string word, double pieces) {
  Term term{std::move(word)};
  REIN_TRY(database.run("SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?",
                        {term.word, matches_per_word},
                        [&](const Database::Row& row) { term.matches.push_back(row.number(0)); }));
  // Estimate a common word's count by assuming that it is as frequent in older chunks as in those
  // read.
  double count = static_cast<double>(term.matches.size());
  if (term.is_common())
    count *= pieces / std::max(count, pieces + 1 - static_cast<double>(term.matches.back()));
  term.weight = std::log(1 + ((pieces - count + 0.5) / (std::max(count, 1.0) + 0.5)));
  return term;
}

void keep_best(SearchIndex::Ranking& ranking, std::size_t most) {
  const auto end = ranking.begin() + static_cast<long>(std::min(most, ranking.size()));
  std::ranges::partial_sort(ranking, end, std::greater{},
                            [](const auto& one) { return std::pair(one.second, one.first); });
  ranking.erase(end, ranking.end());
}

}  // namespace

/// A chunk's score is the share of the query's words that it contains, weighted by their rarity.
Result<SearchIndex::Ranking> SearchIndex::by_words(std::string_view query, std::size_t most) {
  const auto pieces = static_cast<double>(REIN_TRY(database_.number("SELECT max(id) FROM pieces")));
  std::vector<Term> terms;
  for (std::string& word : words_of(query))
    terms.push_back(REIN_TRY(look_up(database_, std::move(word), pieces)));
  double total = 0;
  std::unordered_map<std::int64_t, double> scores;
  for (const Term& term : terms) {
    total += term.weight;
    for (const std::int64_t id : term.matches) scores[id] += term.weight;
  }
  Ranking ranking(scores.begin(), scores.end());
  keep_best(ranking, 2 * most);

  // An old chunk may contain all of several common words without being among the newest matches of
  // any.
  std::set<std::int64_t> holding_all;
  if (terms.size() > 1 && std::ranges::any_of(terms, &Term::is_common)) {
    std::vector<std::string> words;
    std::ranges::transform(terms, std::back_inserter(words), &Term::word);
    REIN_TRY(database_.run(
        "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?",
        {join(words, " "), static_cast<std::int64_t>(most)}, [&](const Database::Row& row) {
          holding_all.insert(row.number(0));
          if (std::ranges::count(ranking, row.number(0), &Ranking::value_type::first) == 0)
            ranking.emplace_back(row.number(0), 0);
        }));
  }
  Ranking best;
  for (auto [id, score] : ranking) {
    const auto length = static_cast<double>(
        REIN_TRY(database_.number("SELECT length(text) FROM pieces WHERE id = ?", {id})));
    // Of two chunks with the same words, prefer the shorter.
    const double scale = (1 - (std::min(length, 1000.0) / 10'000)) / std::max(total, 1e-9);
    if (holding_all.contains(id)) score = total;
    for (const Term& term : terms)
      if (term.is_common() && id < term.matches.back() && !holding_all.contains(id))
        score += term.weight *
                 static_cast<double>(REIN_TRY(database_.number(
                     "SELECT 1 FROM words WHERE words MATCH ? AND rowid = ?", {term.word, id})));
    best.emplace_back(id, score * scale);
  }
  keep_best(best, most);
  return best;
}

}  // namespace rein::recall
