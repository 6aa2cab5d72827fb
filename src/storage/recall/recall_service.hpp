#pragma once

#include <memory>
#include <optional>

#include "api/recall.hpp"
#include "storage/recall/embedder.hpp"

/// Searches a project's earlier sessions and documents, by keyword and optionally by embedding. The
/// indexes are SQLite files that can be rebuilt at any time.
namespace rein::recall {

struct RecallOptions {
  std::string sessions;  ///< The folder of this project's session files.
  std::string current;   ///< The running session's file, which is not searched.
  std::string docs;      ///< The documents folder. Empty if there is none.
  std::string indexes;   ///< The folder for the indexes. If empty, they stay in memory.
  std::optional<EmbeddingModel> embedding;
};

/// With an embedding model, indexing starts at once in the background; otherwise, at the first
/// search.
std::shared_ptr<RecallService> make_recall_service(RecallOptions options);

/// Where the indexes of a project are kept.
std::string indexes_of(const std::string& cache, std::string_view project);

}  // namespace rein::recall
