#pragma once

#include <optional>
#include <span>
#include <vector>

#include "api/recall.hpp"
#include "storage/recall/embedder.hpp"
#include "storage/recall/passages.hpp"
#include "storage/recall/sqlite.hpp"

namespace rein::recall {

/// The pieces of some files, found by their words and by their vectors. All of it can be rebuilt,
/// so a file that is damaged or of another version is simply replaced. For one thread at a time.
class SearchIndex {
 public:
  /// An empty `path` keeps it in memory. A change of `model` drops the vectors.
  static Result<SearchIndex> open(const std::string& path, std::string_view model);

  /// How far a file has been read, and how it was then.
  struct Mark {
    std::int64_t stamp = 0;
    std::int64_t bytes = 0;
    bool operator==(const Mark&) const = default;
  };
  Result<std::map<std::string, Mark>> sources();

  /// Does nothing if another rein has moved the mark on from `old` meanwhile.
  Result<> add(const std::string& source, Mark old, Mark now, std::span<const Chunk> pieces);
  Result<> remove(const std::string& source);

  /// Runs `adding`. Each time that the index has grown by a quarter, its words are merged into one
  /// segment, since every look-up seeks in each.
  Result<> grow(const std::function<Result<>()>& adding);

  /// Ids, the best first, with scores from 0 to 1.
  using Ranking = std::vector<std::pair<std::int64_t, double>>;
  Result<Ranking> by_words(std::string_view query, std::size_t most);
  Result<Ranking> by_vector(const Vector& query, std::size_t most);

  /// Nothing if it has been removed. Its `path` is its source.
  Result<std::optional<Passage>> passage(std::int64_t id);

  Result<std::vector<std::pair<std::int64_t, std::string>>> without_vectors(std::size_t most);
  Result<> set_vectors(std::span<const std::int64_t> ids, std::span<const Vector> vectors);

 private:
  explicit SearchIndex(Database database) : database_(std::move(database)) {}
  Result<> prepare(std::string_view model);

  Database database_;

  /// The sign of each dimension of each vector, in `signed_ids_`' order: a thirty-second of their
  /// size, and enough to pick the few that are worth reading.
  std::vector<std::uint64_t> signs_;
  std::vector<std::int64_t> signed_ids_;
};

}  // namespace rein::recall
