#pragma once

#include <optional>
#include <span>
#include <vector>

#include "api/recall.hpp"
#include "storage/recall/chunking.hpp"
#include "storage/recall/embedder.hpp"
#include "storage/recall/sqlite.hpp"

namespace rein::recall {

/// An index of file chunks, searchable by keyword and by vector. It can always be rebuilt, so an
/// index file that is damaged or has another version is replaced. Not thread-safe.
class SearchIndex {
 public:
  /// An empty `path` keeps the index in memory. Changing `model` drops the stored vectors.
  static Result<SearchIndex> open(const std::string& path, std::string_view model);

  /// A file's modification time, and how many of its bytes are indexed.
  struct Mark {
    std::int64_t stamp = 0;
    std::int64_t bytes = 0;
    bool operator==(const Mark&) const = default;
  };
  Result<std::map<std::string, Mark>> sources();

  /// Does nothing if another rein process has meanwhile moved the mark on from `old`.
  Result<> add(const std::string& source, Mark old, Mark now, std::span<const Chunk> pieces);
  Result<> remove(const std::string& source);

  /// Runs `adding`. Each time the index has grown by a quarter, merges its full-text segments into
  /// one, since every look-up has to seek in each segment.
  Result<> grow(const std::function<Result<>()>& adding);

  /// Chunk ids, best first, with scores from 0 to 1.
  using Ranking = std::vector<std::pair<std::int64_t, double>>;
  Result<Ranking> by_words(std::string_view query, std::size_t most);
  Result<Ranking> by_vector(const Vector& query, std::size_t most);

  /// Returns nullopt if the chunk has been removed. The passage's `path` is its source file.
  Result<std::optional<Passage>> passage(std::int64_t id);

  Result<std::vector<std::pair<std::int64_t, std::string>>> without_vectors(std::size_t most);
  Result<> set_vectors(std::span<const std::int64_t> ids, std::span<const Vector> vectors);

 private:
  explicit SearchIndex(Database database) : database_(std::move(database)) {}
  Result<> prepare(std::string_view model);

  Database database_;

  /// The sign bits of every vector, in the order of `signed_ids_`. They take 1/32 of the vectors'
  /// size, and are enough to shortlist the vectors that are worth reading.
  std::vector<std::uint64_t> signs_;
  std::vector<std::int64_t> signed_ids_;
};

}  // namespace rein::recall
