#pragma once

#include <memory>
#include <optional>

#include "api/recall.hpp"
#include "storage/recall/embedder.hpp"

namespace rein::recall {

struct RecallOptions {
  std::string sessions;  ///< The folder of this project's session files.
  std::string current;   ///< The running session's file, which is no earlier one.
  std::string docs;      ///< Empty if there is no such folder.
  std::string indexes;   ///< Their folder; empty keeps them in memory.
  std::optional<EmbeddingModel> embedding;
};

/// With an embedding model it starts to work in the background; else at the first search.
std::shared_ptr<RecallService> make_recall_service(RecallOptions options);

/// Where the indexes of a project are kept.
std::string indexes_of(const std::string& cache, std::string_view project);

}  // namespace rein::recall
