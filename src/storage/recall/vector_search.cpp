#include <algorithm>
#include <cstring>
#include <numeric>

#include "storage/recall/search_index.hpp"

namespace rein::recall {
namespace {

constexpr std::size_t shortlist = 300;

std::vector<std::uint64_t> signs_of(const Vector& vector) {
  std::vector<std::uint64_t> bits((vector.size() + 63) / 64);
  for (std::size_t at = 0; at < vector.size(); ++at)
    if (vector[at] > 0) bits[at / 64] |= std::uint64_t{1} << (at % 64);
  return bits;
}

/// An inline popcount. A portable build lacks the CPU instruction, so std::popcount is a function
/// call.
int differing_bits(std::uint64_t a, std::uint64_t b) {
  std::uint64_t bits = a ^ b;
  bits -= (bits >> 1U) & 0x5555555555555555U;
  bits = (bits & 0x3333333333333333U) + ((bits >> 2U) & 0x3333333333333333U);
  return static_cast<int>((((bits + (bits >> 4U)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U) >>
                          56U);
}

template <class T>
Database::Bytes bytes_of(const std::vector<T>& numbers) {
  return {{reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)}};
}

/// Appends `count` numbers from `bytes`, padded with zeros if it holds fewer.
template <class T>
void add_numbers(std::vector<T>& numbers, std::size_t count, std::string_view bytes) {
  numbers.resize(numbers.size() + count);
  std::memcpy(&numbers[numbers.size() - count], bytes.begin(),
              std::min(bytes.size(), count * sizeof(T)));
}

}  // namespace

/// Chunks are embedded in id order, so those without a vector come last.
Result<std::vector<std::pair<std::int64_t, std::string>>> SearchIndex::without_vectors(
    std::size_t most) {
  std::vector<std::pair<std::int64_t, std::string>> found;
  REIN_TRY(database_.run(
      "SELECT id, text FROM pieces WHERE id > (SELECT ifnull(max(id), 0) FROM signs) ORDER BY id "
      "LIMIT ?",
      {static_cast<std::int64_t>(most)},
      [&](const Database::Row& row) { found.emplace_back(row.number(0), row.text(1)); }));
  return found;
}

Result<> SearchIndex::set_vectors(std::span<const std::int64_t> ids,
                                  std::span<const Vector> vectors) {
  return database_.transaction([&]() -> Result<> {
    for (std::size_t at = 0; at < ids.size(); ++at) {
      REIN_TRY(
          database_.run("REPLACE INTO vectors VALUES(?, ?)", {ids[at], bytes_of(vectors[at])}));
      REIN_TRY(database_.run("REPLACE INTO signs VALUES(?, ?)",
                             {ids[at], bytes_of(signs_of(vectors[at]))}));
    }
    return {};
  });
}

Result<SearchIndex::Ranking> SearchIndex::by_vector(const Vector& query, std::size_t most) {
  const std::vector<std::uint64_t> sought = signs_of(query);
  const std::size_t words = sought.size();
  if (signs_.size() != signed_ids_.size() * words)
    return fail("the embedding model has changed its dimensions");
  REIN_TRY(database_.run("SELECT id, bits FROM signs WHERE id > ? ORDER BY id",
                         {signed_ids_.empty() ? 0 : signed_ids_.back()},
                         [&](const Database::Row& row) {
                           signed_ids_.push_back(row.number(0));
                           add_numbers(signs_, words, row.text(1));
                         }));

  std::vector<std::pair<int, std::int64_t>> nearest;  // A heap, with the farthest on top.
  for (std::size_t at = 0; at < signed_ids_.size(); ++at) {
    const int distance = std::transform_reduce(
        sought.begin(), sought.end(), &signs_[at * words], 0, std::plus(),
        [](std::uint64_t a, std::uint64_t b) { return differing_bits(a, b); });
    if (nearest.size() == shortlist) {
      if (distance >= nearest.front().first) continue;
      std::ranges::pop_heap(nearest);
      nearest.pop_back();
    }
    nearest.emplace_back(distance, signed_ids_[at]);
    std::ranges::push_heap(nearest);
  }
  Ranking ranking;
  for (const auto& candidate : nearest)
    REIN_TRY(database_.run("SELECT vector FROM vectors WHERE id = ?", {candidate.second},
                           [&](const Database::Row& row) {
                             Vector vector;
                             add_numbers(vector, query.size(), row.text(0));
                             ranking.emplace_back(candidate.second,
                                                  std::inner_product(query.begin(), query.end(),
                                                                     vector.begin(), 0.0F));
                           }));
  std::erase_if(ranking, [](const auto& one) { return !(one.second > 0); });
  std::ranges::sort(ranking, std::greater{}, &Ranking::value_type::second);
  ranking.resize(std::min(most, ranking.size()));
  return ranking;
}

}  // namespace rein::recall
